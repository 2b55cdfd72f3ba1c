import { useCallback, useEffect, useState } from "preact/hooks";
import { engine } from "../engine.js";
import { START } from "./examples.js";
import { fromFragment, toFragment } from "./link.js";
import { isState, type State } from "./state.js";

const PAUSE_MS = 300;

export async function linkTo(state: State): Promise<string> {
  return new URL(await toFragment(await engine.withoutSecrets(state)), location.href).href;
}

/** The page's state, read from the address and written back to it. It is undefined until read. */
export function useLinkedState() {
  const [state, setState] = useState<State>();
  const [linkProblem, setLinkProblem] = useState<string>();

  useEffect(() => {
    const read = async (): Promise<void> => {
      try {
        setState(location.hash.length > 1 ? await fromFragment(location.hash, isState) : START);
        setLinkProblem(undefined);
      } catch (thrown) {
        setState(START);
        setLinkProblem((thrown as Error).message);
      }
    };
    void read();
    addEventListener("hashchange", read);
    return () => removeEventListener("hashchange", read);
  }, []);

  useEffect(() => {
    if (!state || state === START) return;
    let isCurrent = true;
    const write = async (): Promise<void> => {
      // An address that cannot be kept up is cleared, rather than left to tell of an older state.
      const link = await linkTo(state).catch(() => location.pathname);
      if (isCurrent) history.replaceState(null, "", link);
    };
    const timer = setTimeout(write, PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [state]);

  const update = useCallback((changes: Partial<State>) => {
    setState((state) => state && { ...state, ...changes });
    setLinkProblem(undefined);
  }, []);
  return { state, update, linkProblem };
}
