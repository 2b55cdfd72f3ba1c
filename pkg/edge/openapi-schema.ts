export const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
export const text = (description?: string) => ({ type: "string", description });
export const list = (items: object) => ({ type: "array", items });
export const json = (schema: object) => ({ "application/json": { schema } });

export function object(properties: object, required: string[] = []): object {
  return { type: "object", properties, required };
}
