// What a reload finds: the user's own texts, with the credentials in them struck out. They are in the tab's session
// storage only from the moment that the page goes until it is back.
import { engine } from "../engine.js";
import { isState, type State, type Texts } from "./state.js";

const KEY = "lakepath-work-1";
/** How many pieces of work Back still finds after a reload. */
const KEPT_WORKS = 10;
/** Roughly how many characters of one work go to Undo. */
const UNDO_LENGTH = 400_000;

interface Work {
  state: State;
  /** The texts of `state`, or of a moment before, as they may be stored. */
  masked: Texts | undefined;
  /** The texts that `masked` was made of. */
  given: Texts | undefined;
}

/** By id, the latest last. */
const works = new Map<number, Work>();
let isMasking = false;

const textsOf = ({ profile, names, uri, options }: Texts): Texts => ({ profile, names, uri, options });

function isSame(first: Texts, second: Texts | undefined): boolean {
  return Object.entries(textsOf(first)).every(([key, text]) => second?.[key as keyof Texts] === text);
}

/** One question at a time, so that typing does not queue up behind it. */
async function mask(): Promise<void> {
  const work = [...works.values()].findLast(({ state, given }) => !isSame(state, given));
  if (isMasking || !work) return;
  isMasking = true;
  const texts = textsOf(work.state);
  work.masked = await engine.forReload(texts, work.state.release).catch(() => undefined);
  work.given = texts;
  isMasking = false;
  await mask();
}

export const recall = (id: number): State | undefined => works.get(id)?.state;

/** For a state that comes from an address or from storage, whose texts have been there already. */
export function adopt(id: number, state: State): void {
  works.set(id, { state, masked: textsOf(state), given: textsOf(state) });
}

export function remember(id: number, state: State): void {
  const latest = [...works.values()].at(-1);
  const work = works.get(id) ?? { state, masked: latest?.masked, given: latest?.given };
  work.state = state;
  works.delete(id);
  works.set(id, work);
  void mask();
}

function stored({ state: { earlier = [], ...state }, masked, given }: Work): unknown {
  if (!masked) return undefined;
  const leftOut = isSame(masked, given) ? state.leftOut : [...(state.leftOut ?? []), "credential"];
  const depth = Math.ceil(UNDO_LENGTH / JSON.stringify([state.scenario, state.madeOf]).length);
  return { state: { ...state, ...masked, leftOut }, earlier: earlier.slice(-depth) };
}

/** With too little room it keeps only the latest work. With none, a reload opens the address. */
function store(): void {
  for (const count of [KEPT_WORKS, 1]) {
    try {
      const latest = [...works].slice(-count).map(([id, work]) => [id, stored(work)]);
      sessionStorage.setItem(KEY, JSON.stringify(latest));
      return;
    } catch {}
  }
}

function restore(): void {
  try {
    const text = sessionStorage.getItem(KEY) ?? "[]";
    sessionStorage.removeItem(KEY);
    for (const [id, work] of JSON.parse(text))
      if (isState(work?.state)) adopt(id, { ...work.state, earlier: work.earlier });
  } catch {}
}

restore();
addEventListener("pagehide", store);
// A page that the browser has kept alive does not start again.
addEventListener("pageshow", ({ persisted }) => persisted && sessionStorage.removeItem(KEY));
