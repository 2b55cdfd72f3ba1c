import { useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { engine } from "../engine.js";
import { useAnswer } from "../ui/hooks.js";
import { START } from "./examples.js";
import { fromFragment, toFragment } from "./link.js";
import { type Action, reduce, replacesWork } from "./reducer.js";
import { opened, type Part, sharedNames, sharedState } from "./shared.js";
import { isState, type State } from "./state.js";

const PAUSE_MS = 300;

const addressOf = async (shared: State): Promise<string> =>
  new URL(await toFragment(shared), location.href).href;

export async function linkTo(state: State): Promise<string> {
  return addressOf(sharedState(state, await engine.sharedProfile(state.profile), sharedNames(state.names)));
}

/** Safari refuses a page that writes its history too often. The next change writes it again. */
function tolerantly(write: () => void): void {
  try {
    write();
  } catch {}
}

/**
 * The page's state, kept in the history's entry at once, so that a reload finds it, and in the address soon after.
 * Entries of one `work` differ only in their view; an example or a file starts another. It is undefined until read.
 */
export function useLinkedState() {
  const [state, setState] = useState<State>();
  const [linkProblem, setLinkProblem] = useState<string>();
  const works = useRef({ current: Math.random(), states: new Map<number, State>() }).current;

  useEffect(() => {
    const read = async (): Promise<void> => {
      const { work = Math.random(), view, shared } = Object(history.state);
      const known = works.states.get(work);
      works.current = work;
      setLinkProblem(undefined);
      if (known) return setState({ ...known, view: view ?? known.view });
      if (isState(shared)) return setState(shared);
      try {
        setState(location.hash.length > 1 ? opened(await fromFragment(location.hash, isState)) : START);
      } catch (thrown) {
        setState(START);
        setLinkProblem((thrown as Error).message);
      }
    };
    void read();
    addEventListener("popstate", read);
    return () => removeEventListener("popstate", read);
  }, []);

  const { value: profile } = useAnswer(() => state && engine.sharedProfile(state.profile), [state?.profile]);
  const readable = useRef<{ work: number; part: Part }>(undefined);
  const names = useMemo(() => sharedNames(state?.names ?? ""), [state?.names]);

  useLayoutEffect(() => {
    if (!state) return;
    works.states.set(works.current, state);
    const kept =
      profile ?? (state.profile === START.profile ? { text: START.profile, leftOut: [] } : undefined);
    const shared = kept && state !== START ? sharedState(state, kept, names) : undefined;
    if (kept && (kept.text || !state.profile.trim())) readable.current = { work: works.current, part: kept };
    // A typing mistake must not cost the whole profile at a reload.
    const last = readable.current?.work === works.current && readable.current.part;
    const stored =
      shared && last && last !== kept
        ? sharedState(state, { ...last, leftOut: [...last.leftOut, "unreadable"] }, names)
        : shared;
    const entry = { work: works.current, view: state.view, shared: stored ?? history.state?.shared };
    tolerantly(() => history.replaceState(entry, ""));
    if (!shared) return;
    let isCurrent = true;
    const timer = setTimeout(async () => {
      // An address that cannot be kept up is cleared, rather than left to tell of an older state.
      const link = await addressOf(shared).catch(() => location.pathname);
      if (isCurrent && history.state?.work === entry.work)
        tolerantly(() => history.replaceState(entry, "", link));
    }, PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [state, profile]);

  const dispatch = useCallback((action: Action) => {
    if (replacesWork(action)) {
      works.current = Math.random();
      tolerantly(() => history.pushState({}, ""));
    } else if (action.type === "showView" && action.view !== history.state?.view)
      tolerantly(() => history.pushState(history.state, ""));
    setState((state) => state && reduce(state, action));
    setLinkProblem(undefined);
  }, []);
  return { state, dispatch, linkProblem };
}
