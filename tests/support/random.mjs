/** A reproducible source of random choices (mulberry32). */
export function seeded(seed) {
  let state = seed >>> 0;
  const float = () => {
    state = (state + 0x6d2b79f5) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const int = (below) => Math.floor(float() * below);
  const pick = (items) => items[int(items.length)];
  const bytes = (length) => Uint8Array.from({ length }, () => int(256));
  return {
    float,
    int,
    pick,
    bytes,
    chance: (probability) => float() < probability,
    text: (length, alphabet = "abcdefghijklmnopqrstuvwxyz") =>
      Array.from({ length }, pick.bind(null, [...alphabet])).join(""),
    uuid: () =>
      Buffer.from(bytes(15))
        .toString("hex")
        .replace(/(.{8})(.{4})(.{3})(.{3})(.{12})/, "$1-$2-4$3-8$4-$5"),
  };
}
