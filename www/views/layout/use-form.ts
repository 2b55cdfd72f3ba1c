import { useRef, useState } from "preact/hooks";
import { engine } from "../../engine.js";
import type { Json } from "../../state/state.js";
import { json } from "../../ui/format.js";
import type { Found } from "../../worker/profile.js";
import { type FormValues, valuesOf, withValues } from "./form.js";

/** The form over `text`. `checked` is the text in which `report` was found, which may be a moment older. */
export function useForm(
  text: string,
  checked: string | undefined,
  report: Found | undefined,
  onText: (text: string) => void,
) {
  // The form shows what was typed into it, without waiting for the worker to read that back.
  const [typed, setTyped] = useState<{ path: string; texts: string[]; values: FormValues }>();
  /** The profile as JSON, where it cannot be changed in place. */
  const [replacement, setReplacement] = useState<string>();
  const memory = useRef({
    turn: 0,
    byStorage: new Map<string, Json>(),
    left: new Map<string, string>(),
  }).current;
  const [written, path] = [report?.written, String(report?.path)];
  const values =
    typed?.path === path && typed.texts.includes(text) ? typed.values : written && valuesOf(written);

  async function change(changes: Partial<FormValues>): Promise<void> {
    if (checked === undefined || !written || !values) return;
    const [next, turn] = [{ ...values, ...changes }, ++memory.turn];
    memory.byStorage.set(`${path} ${written.type}`, written);
    const wanted = withValues(written, next, memory.byStorage.get(`${path} ${next.storage}`));
    setTyped({ path, texts: [text], values: next });
    // Straight back to the storage type before gives the text as it was, with its variables and comments.
    const edited =
      (changes.storage && memory.left.get(`${changes.storage} ${text}`)) ||
      (await engine.editProfile(checked, report?.path, wanted));
    if (turn !== memory.turn) return;
    if (edited === undefined) {
      setTyped(undefined);
      return setReplacement(json(wanted));
    }
    if (changes.storage) memory.left = new Map([[`${values.storage} ${edited}`, text]]);
    setTyped({ path, texts: [edited], values: next });
    onText(edited);
  }
  return { values, change, replacement, dismiss: () => setReplacement(undefined) };
}
