import type { RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";

/**
 * Keeps the trees in `frame` where they are during a drag, though the buttons and answers around them change.
 * Otherwise another row would slide under the pointer. Gives the function to call as the drag starts.
 */
export function useSteadyTrees(frame: RefObject<HTMLElement | null>, isMoving: boolean): () => void {
  const held = useRef<HTMLElement[]>([]);
  useEffect(() => {
    if (!isMoving) for (const part of held.current.splice(0)) part.removeAttribute("style");
  }, [isMoving]);
  return () => {
    held.current = [...(frame.current?.querySelectorAll<HTMLElement>(":scope > *") ?? [])];
    const trees = held.current.find((part) => part.querySelector("[role=tree]"))?.getBoundingClientRect();
    const boxes = held.current.map((part) => ({ part, box: part.getBoundingClientRect() }));
    for (const { part, box } of boxes) {
      // What is below may grow, but if it shrank the page could scroll back.
      part.style.minHeight = `${box.height}px`;
      if (trees && box.top < trees.top) part.style.maxHeight = `${box.height}px`;
    }
  };
}
