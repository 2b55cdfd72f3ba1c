/**
 * The request's body, cut short soon after `limit` bytes so that the core can refuse it.
 * `undefined` if the client broke off.
 */
export async function readBody(request: Request, limit: number): Promise<Uint8Array | undefined> {
  const reader = request.body?.getReader();
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  try {
    while (reader && size <= limit) {
      const { done, value } = await reader.read();
      if (done) break;
      const chunk = value.subarray(0, limit + 1 - size);
      chunks.push(chunk);
      size += chunk.length;
    }
  } catch {
    return undefined;
  } finally {
    reader?.releaseLock();
  }
  return chunks.length > 1
    ? new Uint8Array(await new Blob(chunks).arrayBuffer())
    : (chunks[0] ?? new Uint8Array());
}
