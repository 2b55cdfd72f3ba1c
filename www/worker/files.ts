const MAX_BYTES = 512 * 2 ** 20;

/** A file's bytes, unpacked if it is gzipped. */
export async function bytesOf(file: Blob): Promise<Uint8Array> {
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  if (first !== 0x1f || second !== 0x8b) return new Uint8Array(await file.arrayBuffer());
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MAX_BYTES) output.error(new RangeError());
      else output.enqueue(chunk);
    },
  });
  const unpacked = new Response(
    file.stream().pipeThrough(new DecompressionStream("gzip")).pipeThrough(limit),
  );
  return new Uint8Array(
    await unpacked.arrayBuffer().catch(() => {
      throw new Error(
        size > MAX_BYTES
          ? "Unpacked, the file is over the limit of 512 MiB."
          : "The gzip file is damaged or cut short.",
      );
    }),
  );
}

/** For looking for an ASCII word, in UTF-8 and UTF-16 alike. */
export const roughText = (bytes: Uint8Array): string => new TextDecoder().decode(bytes).replaceAll("\0", "");
