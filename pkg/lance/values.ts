/** The values of rows for which JavaScript has no class that keeps all of them. */

const NANOSECONDS_IN_MS = 1_000_000;
const MAX_DATE_MS = 8.64e15;

/** A time that is more precise than a millisecond. `add` and filters take all of its digits. */
export class PreciseDate extends Date {
  /** Past `getTime()`, from 1 to 999,999. */
  readonly nanoseconds: number;

  constructor(milliseconds: number, nanoseconds: number) {
    super(milliseconds);
    this.nanoseconds = nanoseconds;
  }

  override toISOString(): string {
    const digits = String(this.nanoseconds).padStart(6, "0").replace(/000$/, "");
    return super.toISOString().replace("Z", `${digits}Z`);
  }
}

/** `ticks` steps of `tick` nanoseconds since 1970. Beyond the years of a `Date`, it stays a count. */
export function dateOf(ticks: number | bigint, tick: number): Date | bigint {
  const count = Number(ticks);
  let milliseconds = count * (tick / NANOSECONDS_IN_MS);
  let rest = 0;
  if (tick < NANOSECONDS_IN_MS) {
    const inMs = NANOSECONDS_IN_MS / tick;
    // Arithmetic on bigints is slow, so it is kept for the counts that need it.
    const isSafe = Number.isSafeInteger(count);
    rest = ((isSafe ? count % inMs : Number(BigInt(ticks) % BigInt(inMs))) + inMs) % inMs;
    milliseconds = isSafe ? (count - rest) / inMs : Number((BigInt(ticks) - BigInt(rest)) / BigInt(inMs));
  }
  if (Math.abs(milliseconds) > MAX_DATE_MS) return BigInt(ticks);
  return rest === 0 ? new Date(milliseconds) : new PreciseDate(milliseconds, rest * tick);
}

/** A `Float32Array` that is a list in JSON, and has the `toArray` and `get` of the vectors that LanceDB gives. */
export class Vector extends Float32Array {
  toJSON(): number[] {
    return Array.from(this);
  }

  toArray(): Float32Array {
    return new Float32Array(this);
  }

  get(index: number): number | undefined {
    return this[index];
  }
}

export function decimalText(unscaled: bigint, scale: number): string {
  if (scale <= 0) return String(unscaled * 10n ** BigInt(-scale));
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, "0");
  return `${unscaled < 0n ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The number that 16 bits of IEEE 754 stand for. */
export function halfFloat(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const sign = bits >> 15 ? -1 : 1;
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (fraction + 1024) * 2 ** (exponent - 25));
}
