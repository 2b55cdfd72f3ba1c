import type { ComponentType } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { AboutLink, useShare } from "./share.js";
import { EXAMPLES, type Example } from "./state/examples.js";
import { inWords } from "./state/left-out.js";
import type { ViewProps } from "./state/reducer.js";
import { VIEWS, type View } from "./state/state.js";
import { useLinkedState } from "./state/use-linked-state.js";
import { Button, CopyButton, Dialog, Notice } from "./ui/controls.js";
import { useTheme } from "./ui/theme.js";
import { AuditView } from "./views/audit/index.js";
import { LanceView } from "./views/lance/index.js";
import { LayoutView } from "./views/layout/index.js";
import { SimulateView } from "./views/simulate/index.js";

const PAGES: Record<View, { name: string; question: string; lede: string; Body: ComponentType<ViewProps> }> =
  {
    layout: {
      name: "Layout",
      question: "Where will my tables live?",
      lede: "Check a Lakekeeper storage profile against your own names, before it is too late to change.",
      Body: LayoutView,
    },
    simulate: {
      name: "Simulate",
      question: "What happens if I change that?",
      lede: "Create, rename, drop and move, and get the answers that Lakekeeper would give.",
      Body: SimulateView,
    },
    audit: {
      name: "Audit",
      question: "Whose files are these?",
      lede: "Match a bucket's listing with its catalog. Your files are read here and go nowhere.",
      Body: AuditView,
    },
    lance: {
      name: "Lance",
      question: "What does this connection open?",
      lede: "Follow LanceDB's routing, and look inside a database.",
      Body: LanceView,
    },
  };

export function App() {
  const { state, dispatch, linkProblem } = useLinkedState();
  const [choosing, setChoosing] = useState(false);
  // A view stays mounted once seen, so that the files opened in it survive a look at another.
  const seen = useRef(new Set<View>()).current;
  const { theme, toggleTheme } = useTheme();
  const { link, share, forget } = useShare();
  const lede = useRef<HTMLParagraphElement>(null);
  // "Show me" hides the view that it is in, and with it the focus.
  useLayoutEffect(() => {
    if (document.activeElement?.closest("[hidden]")) lede.current?.focus();
  }, [state?.view]);
  if (!state) return null;
  seen.add(state.view);

  const leftOut = inWords(state.leftOut);
  const dismiss = (): void => {
    dispatch({ type: "dismissLeftOut" });
    lede.current?.focus();
  };
  const choose = (example: Example): void => {
    dispatch({ type: "openExample", example: example.state });
    setChoosing(false);
  };
  return (
    <>
      <header class="bar">
        <h1>
          <img src="icon.svg" alt="" width={26} height={26} />
          lakepath
        </h1>
        <nav aria-label="Views">
          {VIEWS.map((view) => (
            <button
              key={view}
              class="tab"
              type="button"
              aria-current={view === state.view ? "page" : undefined}
              onClick={() => dispatch({ type: "showView", view })}
            >
              {PAGES[view].name}
            </button>
          ))}
        </nav>
        <div class="actions">
          <Button onClick={() => setChoosing(true)}>Examples</Button>
          <CopyButton icon="link" text={() => share(state)}>
            Share
          </CopyButton>
          <Button
            icon="theme"
            label={`Switch to the ${theme === "dark" ? "light" : "dark"} theme`}
            onClick={toggleTheme}
          />
        </div>
      </header>
      <main>
        {linkProblem && <Notice severity="error">{linkProblem} This is the opening example instead.</Notice>}
        {link && (link.state === state || link.differences.length > 0) && (
          <AboutLink link={link} onClose={forget} />
        )}
        {leftOut && (
          <Notice severity="note">
            <div class="actions">
              A link or a reload leaves out {leftOut}.<Button onClick={dismiss}>Dismiss</Button>
            </div>
          </Notice>
        )}
        <p ref={lede} class="lede" tabIndex={-1}>
          <strong>{PAGES[state.view].question}</strong> {PAGES[state.view].lede}
        </p>
        {[...seen].map((view) => {
          const { Body } = PAGES[view];
          return (
            <div key={view} hidden={view !== state.view}>
              <Body state={state} dispatch={dispatch} />
            </div>
          );
        })}
        {choosing && <Examples onChoose={choose} onClose={() => setChoosing(false)} />}
      </main>
    </>
  );
}

function Examples({ onChoose, onClose }: { onChoose(example: Example): void; onClose(): void }) {
  return (
    <Dialog title="Examples" onClose={onClose}>
      <div class="examples">
        {VIEWS.map((view) => (
          <section key={view}>
            <h3>{PAGES[view].name}</h3>
            {EXAMPLES.filter(({ state }) => state.view === view).map((example) => (
              <button key={example.title} type="button" onClick={() => onChoose(example)}>
                {example.title}
                <span class="hint">{example.summary}</span>
              </button>
            ))}
          </section>
        ))}
      </div>
    </Dialog>
  );
}
