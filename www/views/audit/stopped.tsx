import { CANCELLED } from "../../engine.js";
import { Button, Failed, Notice } from "../../ui/controls.js";
import type { Failure } from "../../worker/protocol.js";

export function Stopped({ what, failure, onAgain }: { what: string; failure: Failure; onAgain(): void }) {
  return (
    <>
      {failure.code === CANCELLED ? (
        <Notice severity="note">The {what} was cancelled.</Notice>
      ) : (
        <Failed failure={failure} />
      )}
      <footer>
        <Button icon="play" onClick={onAgain}>
          Run again
        </Button>
      </footer>
    </>
  );
}
