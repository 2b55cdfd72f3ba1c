import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { engine } from "../engine.js";
import { START } from "./examples.js";
import { fromFragment, toFragment } from "./link.js";
import { type Action, reduce, replacesWork } from "./reducer.js";
import type { State } from "./state.js";
import { adopt, recall, remember } from "./tab.js";

const PAUSE_MS = 300;

export async function addressOf(linked: State): Promise<string> {
  return new URL(await toFragment(linked), location.href).href;
}

/** Safari refuses a page that writes its history too often. The next change writes it again. */
function tolerantly(write: () => void): void {
  try {
    write();
  } catch {}
}

/**
 * The page's state, which is undefined until it is read. The address follows it, and holds what a link does.
 * The history's entries of one `work` differ only in their view; an example or a file starts another.
 */
export function useLinkedState() {
  const [state, setState] = useState<State>();
  const [linkProblem, setLinkProblem] = useState<string>();
  const work = useRef(0);

  useEffect(() => {
    const read = async (): Promise<void> => {
      const { work: id = Math.random(), view } = Object(history.state);
      const known = recall(id);
      work.current = id;
      setLinkProblem(undefined);
      if (known) return setState({ ...known, view: view ?? known.view });
      let opened = START;
      try {
        if (location.hash.length > 1) opened = await fromFragment(location.hash);
      } catch (thrown) {
        setLinkProblem((thrown as Error).message);
      }
      adopt(id, opened);
      setState(opened);
    };
    void read();
    addEventListener("popstate", read);
    return () => removeEventListener("popstate", read);
  }, []);

  useLayoutEffect(() => {
    if (!state) return;
    const entry = { work: work.current, view: state.view };
    remember(entry.work, state);
    tolerantly(() => history.replaceState(entry, ""));
    if (state === START) return;
    let isCurrent = true;
    const timer = setTimeout(async () => {
      // An address that cannot be kept up is cleared, rather than left to tell of an older state.
      const link = await engine
        .linked({ ...state, earlier: undefined })
        .then(addressOf)
        .catch(() => location.pathname);
      if (isCurrent && history.state?.work === entry.work)
        tolerantly(() => history.replaceState(entry, "", link));
    }, PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [state]);

  const dispatch = useCallback((action: Action) => {
    if (replacesWork(action)) {
      work.current = Math.random();
      tolerantly(() => history.pushState({}, ""));
    } else if (action.type === "showView" && action.view !== history.state?.view)
      tolerantly(() => history.pushState(history.state, ""));
    setState((state) => state && reduce(state, action));
    setLinkProblem(undefined);
  }, []);
  return { state, dispatch, linkProblem };
}
