const WIDTH = 24;
const REDRAW_MS = 100;

/** One line on standard error, drawn only on a terminal. */
export class ProgressBar {
  #drawnAt = 0;

  /** Without a `fraction`, only the label shows. */
  update(fraction: number | undefined, label: () => string): void {
    if (!process.stderr.isTTY || Date.now() - this.#drawnAt < REDRAW_MS) return;
    this.#drawnAt = Date.now();
    const filled = "#".repeat(Math.round(Math.min(fraction ?? 0, 1) * WIDTH));
    process.stderr.write(
      `\r\x1b[K${fraction === undefined ? "" : `[${filled.padEnd(WIDTH, ".")}] `}${label()}`,
    );
  }

  clear(): void {
    if (this.#drawnAt > 0) process.stderr.write("\r\x1b[K");
    this.#drawnAt = 0;
  }
}
