/** A request's body, cut short soon after `limit` bytes so that the core can refuse it. */
export class Body {
  readonly #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  readonly #limit: number;
  readonly #declared: number;
  readonly #chunks: Uint8Array[] = [];
  #size = 0;
  #isWhole: boolean;

  constructor(request: Request, limit: number) {
    this.#reader = request.body?.getReader();
    this.#limit = limit;
    const isPacked = request.headers.has("content-encoding");
    this.#declared = isPacked ? 0 : Number(request.headers.get("content-length"));
    this.#isWhole = !this.#reader;
  }

  get isWhole(): boolean {
    return this.#isWhole;
  }

  /** The most that it will take. */
  get size(): number {
    if (this.#isWhole) return this.#size;
    return this.#declared >= this.#size ? Math.min(this.#declared, this.#limit) : this.#limit;
  }

  /** Reads to the end, or until it has more than `enough` bytes. False if the client broke off, or fell silent. */
  async read(enough: number, patienceMs?: number): Promise<boolean> {
    const reader = this.#reader;
    // Releasing the lock fails the read that is waiting.
    const wait = () => patienceMs && setTimeout(() => reader?.releaseLock(), patienceMs);
    try {
      while (reader && !this.#isWhole && this.#size <= enough) {
        const timer = wait();
        const { done, value } = await reader.read().finally(() => clearTimeout(timer));
        const chunk = value?.subarray(0, this.#limit + 1 - this.#size);
        if (chunk) this.#chunks.push(chunk);
        this.#size += chunk?.length ?? 0;
        this.#isWhole = done || this.#size > this.#limit;
      }
      return true;
    } catch {
      return false;
    }
  }

  /** Hands over what was read, and keeps none of it. */
  take(): Uint8Array[] {
    return this.#chunks.splice(0);
  }

  release(): void {
    this.#reader?.releaseLock();
  }
}
