/** Hands an apache-arrow table's buffers to `src/lance/format/rows/arrow` as they are, in IPC's order. */

import { invalidInput } from "../base/error.js";
import { checkRowsSize } from "../base/limits.js";
import { type ArrowField, type ArrowSchema, type TypeDetails, typeNameOf } from "./arrow-schema.js";
import { ByteWriter } from "./byte-writer.js";

/** apache-arrow's `Data`: one array of one batch. */
interface Chunk {
  readonly type: TypeDetails;
  readonly length: number;
  /** Where its bitmaps start. Its other buffers are cut to size already. */
  readonly offset: number;
  readonly nullCount: number;
  readonly nullBitmap?: Uint8Array;
  readonly values?: Uint8Array;
  readonly valueOffsets?: Int32Array | BigInt64Array;
  readonly variadicBuffers?: readonly Uint8Array[];
  readonly children: readonly (Chunk | Vector)[];
  readonly dictionary?: Vector;
  slice(offset: number, length: number): Chunk;
}

interface Vector {
  readonly data: readonly Chunk[];
}

/** An apache-arrow `Table` or `RecordBatch`. */
export interface ArrowTable {
  readonly schema: ArrowSchema;
  readonly numRows: number;
  getChildAt(index: number): unknown;
}

export function isArrowTable(value: unknown): value is ArrowTable {
  return typeof (value as Partial<ArrowTable> | null | undefined)?.getChildAt === "function";
}

const NOTHING = new Uint8Array();
const Case = { rows: 0, dictionary: 1, moreOfDictionary: 2 } as const;

function bits(bitmap: Uint8Array = NOTHING, offset: number, length: number): Uint8Array {
  const [first, shift, size] = [offset >> 3, offset & 7, (length + 7) >> 3];
  const at = (index: number): number => bitmap[first + index] ?? 0;
  if (shift === 0) return bitmap.subarray(first, first + size);
  return Uint8Array.from({ length: size }, (_, index) => (at(index) | (at(index + 1) << 8)) >> shift);
}

/** A slice's offsets from zero, and the part of the whole that they span. */
function rebased({ valueOffsets = new Int32Array(), length }: Chunk): [ArrayBufferView, number, number] {
  const own = valueOffsets.subarray(0, length + 1);
  const [start, end] = [Number(own[0] ?? 0), Number(own[length] ?? 0)];
  if (start === 0) return [own, start, end];
  const shift = own[0] as number;
  return [(own as Int32Array).map((offset) => offset - shift), start, end];
}

/** In LanceDB 0.37, `makeArrowTable` puts a `Vector` where the `Data` of a struct's field belongs. */
function childrenOf({ children, offset }: Chunk): Chunk[] {
  return children.map((child) => {
    if (!("data" in child)) return child;
    const [chunk, ...more] = child.data;
    // apache-arrow slices such a field at the wrong rows.
    if (chunk && more.length === 0 && offset === 0) return chunk;
    throw invalidInput(
      "the Arrow table has a struct that was sliced wrongly; slice the rows before makeArrowTable",
    );
  });
}

class Message {
  readonly nodes: number[] = [];
  readonly buffers: ArrayBufferView[] = [];
  readonly variadicCounts: number[] = [];
  /** The dictionary of each field that has one. */
  readonly dictionaries: Chunk["dictionary"][] = [];

  constructor(
    readonly kind: number,
    readonly id: number,
    readonly rows: number,
    chunks: readonly Chunk[],
  ) {
    for (const chunk of chunks) this.#add(chunk);
  }

  #add(chunk: Chunk): void {
    const { type, length, offset, nullCount, values = NOTHING, variadicBuffers = [] } = chunk;
    const name = typeNameOf(type);
    this.nodes.push(length, nullCount);
    if (name === "null") return;
    this.buffers.push(nullCount > 0 ? bits(chunk.nullBitmap, offset, length) : NOTHING);
    let children = childrenOf(chunk);
    if (type.dictionary) this.dictionaries.push(chunk.dictionary);
    if (type.typeId === 23 || type.typeId === 24) {
      this.buffers.push(values, ...variadicBuffers);
      this.variadicCounts.push(variadicBuffers.length);
    } else if (/^(large_)?(list|map|utf8|binary)$/.test(name)) {
      const [offsets, start, end] = rebased(chunk);
      this.buffers.push(offsets, ...(type.children ? [] : [values.subarray(start, end)]));
      children = children.map((child) => child.slice(start, end - start));
    } else if (name === "bool") this.buffers.push(bits(values, offset, length));
    else if (!type.children) this.buffers.push(values);
    for (const child of children) this.#add(child);
  }

  parts(): Uint8Array[] {
    const out = new ByteWriter("", 128);
    let end = 0;
    const places = this.buffers.flatMap(({ byteLength }) => {
      end += byteLength;
      return [end - byteLength, byteLength];
    });
    out.byte(this.kind);
    out.size(this.id);
    out.size(this.rows);
    for (const numbers of [this.nodes, places, this.variadicCounts])
      out.bytes(BigInt64Array.from(numbers, BigInt));
    out.size(end);
    const bytes = this.buffers.map((view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
    return [out.finish(), ...bytes];
  }
}

function pairs(metadata: ArrowSchema["metadata"]): [string, number[]][] {
  return [...(metadata ?? [])].map(([key, value]) => [key, [...new TextEncoder().encode(value)]]);
}

/** As the core's `ArrowField`. Dictionaries are numbered in the order of their fields. */
function describe(schema: ArrowSchema): object {
  let dictionaries = 0;
  const field = ({ name, nullable, type: outer, metadata }: ArrowField): object => {
    const { indices, dictionary }: TypeDetails = outer;
    const type: TypeDetails = dictionary ?? outer;
    return {
      name,
      nullable,
      kind: Math.max(type.typeId, 0),
      size: type.listSize ?? type.byteWidth ?? type.unit ?? type.precision ?? type.bitWidth,
      decimal: type.scale === undefined ? undefined : [type.bitWidth, type.precision, type.scale],
      signed: type.isSigned,
      zone: type.timezone ?? undefined,
      metadata: pairs(metadata),
      dictionary: indices && { id: dictionaries++, bits: indices.bitWidth, signed: indices.isSigned },
      children: type.children?.map(field),
    };
  };
  return { kind: 13, metadata: pairs(schema.metadata), children: schema.fields.map(field) };
}

export function encodeTable(table: ArrowTable): Uint8Array[] {
  const { data } = table as unknown as { data: Chunk | Chunk[] };
  const messages: Message[] = [];
  const sent: Chunk["dictionary"][] = [];
  for (const batch of [data].flat().filter(({ length }) => length > 0)) {
    const rows = new Message(Case.rows, 0, batch.length, childrenOf(batch));
    for (const [id, dictionary] of rows.dictionaries.entries()) {
      for (const [index, part] of (dictionary === sent[id] ? [] : (dictionary?.data ?? [])).entries())
        messages.push(
          new Message(index > 0 ? Case.moreOfDictionary : Case.dictionary, id, part.length, [part]),
        );
      sent[id] = dictionary;
    }
    messages.push(rows);
  }
  const head = new ByteWriter("\0cols");
  head.text(JSON.stringify(describe(table.schema)));
  const parts = [head.finish(), ...messages.flatMap((message) => message.parts())];
  checkRowsSize(parts.reduce((size, part) => size + part.length, 0));
  return parts;
}
