import { useState } from "preact/hooks";
import { engine } from "./engine.js";
import { inWords } from "./state/left-out.js";
import type { State } from "./state/state.js";
import { addressOf } from "./state/use-linked-state.js";
import { Button, CopyButton, Dialog, Notice } from "./ui/controls.js";
import { Form } from "./ui/fields.js";

interface Link {
  /** What it was made of. */
  state: State;
  address: string;
  differences: string[];
  leftOut: string;
}

export function useShare() {
  const [link, setLink] = useState<Link>();

  /** Gives the address to copy, unless the link would answer otherwise than the page. */
  async function share(state: State): Promise<string | undefined> {
    const { link, differences } = await engine.share({ ...state, earlier: undefined });
    const address = await addressOf(link);
    const isOnSnapshot = !state.followsLayout && !state.scenario["storage-profile"];
    const hasFiles = state.view === "audit" || (state.view === "simulate" && isOnSnapshot);
    const leftOut = inWords([...(link.leftOut ?? []), ...(hasFiles ? ["files"] : [])]);
    setLink({ state, address, differences, leftOut });
    return differences.length === 0 ? address : undefined;
  }
  return { link, share, forget: () => setLink(undefined) };
}

/** What the sender should know of the link that Share has just made. */
export function AboutLink({ link, onClose }: { link: Link; onClose(): void }) {
  if (link.differences.length === 0)
    return link.leftOut ? <Notice severity="note">This link leaves out {link.leftOut}.</Notice> : null;
  return (
    <Dialog title="The link would show something else" onClose={onClose}>
      <Form onSubmit={onClose}>
        <p class="hint wide">A link leaves out whatever may be a secret. Here that changes what it shows.</p>
        {link.differences.map((difference) => (
          <Notice key={difference} severity="warning">
            {difference}
          </Notice>
        ))}
        <div class="actions">
          <Button onClick={onClose}>Cancel</Button>
          <CopyButton icon="link" text={() => link.address}>
            Copy it anyway
          </CopyButton>
        </div>
      </Form>
    </Dialog>
  );
}
