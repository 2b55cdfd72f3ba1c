import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useMemo, useState } from "preact/hooks";
import {
  hasChildren,
  indexOf,
  type PackedTree,
  parentOf,
  type Row,
  rowAt,
  visibleRows,
} from "../packed-tree.js";
import { useSize } from "./hooks.js";
import { Icon } from "./icon.js";

const ROW_HEIGHT = 28;
const SPARE_ROWS = 8;

export interface Dragging<R> {
  onStart(row: R): void;
  onOver(row: R): void;
  onDrop(row: R): void;
  onEnd(): void;
}

export interface TreeProps<R extends Row> {
  label: string;
  tree: PackedTree<R>;
  selected: string | undefined;
  onSelect(row: R): void;
  /** Keys that do not move the selection. */
  onKey?(event: KeyboardEvent): void;
  /** What stands at the end of a row, in place of its detail. */
  badge?(row: R): ComponentChildren;
  dragging?: Dragging<R>;
}

/** Draws only the rows in view. */
export function Tree<R extends Row>({
  label,
  tree,
  selected,
  onSelect,
  onKey,
  badge,
  dragging,
}: TreeProps<R>) {
  const id = useId();
  const [ref, { height }] = useSize<HTMLDivElement>();
  const [scrollTop, setScrollTop] = useState(0);
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const visible = useMemo(() => visibleRows(tree, closed), [tree, closed]);
  const current = useMemo(() => indexOf(tree, selected), [tree, selected]);
  const position = useMemo(() => visible.indexOf(current), [visible, current]);

  useLayoutEffect(() => {
    if (current < 0 || position >= 0) return;
    const open = new Set(closed);
    for (let at = parentOf(tree, current); at >= 0; at = parentOf(tree, at)) open.delete(rowAt(tree, at).id);
    setClosed(open);
  }, [current]);

  useLayoutEffect(() => {
    const box = ref.current;
    if (!box || position < 0) return;
    const top = position * ROW_HEIGHT;
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + ROW_HEIGHT - box.clientHeight));
  }, [ref, position]);

  function toggle(index: number): void {
    const [next, row] = [new Set(closed), rowAt(tree, index)];
    if (!next.delete(row.id)) next.add(row.id);
    setClosed(next);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.floor(height / ROW_HEIGHT);
    const branches = current >= 0 && hasChildren(tree, current);
    const isOpen = branches && !closed.has(selected ?? "");
    const targets: Record<string, number> = {
      ArrowDown: position + 1,
      ArrowUp: position - 1,
      PageDown: position + page,
      PageUp: position - page,
      Home: 0,
      End: visible.length,
      ArrowRight: position + Number(isOpen),
      ArrowLeft: visible.indexOf(parentOf(tree, current)),
    };
    const target = targets[event.key];
    if (target === undefined) {
      onKey?.(event);
      return;
    }
    event.preventDefault();
    const index = visible[Math.max(0, Math.min(target, visible.length - 1))];
    if (branches && event.key === (isOpen ? "ArrowLeft" : "ArrowRight")) toggle(current);
    else if (index !== undefined) onSelect(rowAt(tree, index));
  }

  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const drawn = visible.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS);

  return (
    <div
      ref={ref}
      class="tree"
      role="tree"
      tabIndex={0}
      aria-label={label}
      aria-activedescendant={drawn.includes(current) ? `${id}-${current}` : undefined}
      onKeyDown={onKeyDown}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
    >
      <div style={{ height: `${visible.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
        {drawn.map((index) => {
          const row = rowAt(tree, index);
          return (
            <Item
              key={row.id}
              id={`${id}-${index}`}
              row={row}
              depth={tree.depths[index] ?? 0}
              open={hasChildren(tree, index) ? !closed.has(row.id) : undefined}
              selected={index === current}
              onSelect={() => onSelect(row)}
              onToggle={() => toggle(index)}
              dragging={dragging}
            >
              {badge?.(row) ?? <span class="detail">{row.detail}</span>}
            </Item>
          );
        })}
      </div>
    </div>
  );
}

interface ItemProps<R> {
  id: string;
  row: R;
  depth: number;
  /** Undefined for a leaf. */
  open: boolean | undefined;
  selected: boolean;
  onSelect(): void;
  onToggle(): void;
  dragging: Dragging<R> | undefined;
  children: ComponentChildren;
}

function Item<R extends Row>({
  id,
  row,
  depth,
  open,
  selected,
  onSelect,
  onToggle,
  dragging,
  children,
}: ItemProps<R>) {
  const onClick = ({ target }: MouseEvent): void =>
    (target as Element).closest(".twist") && open !== undefined ? onToggle() : onSelect();
  const accept = (handle: (row: R) => void) => (event: DragEvent) => {
    event.preventDefault();
    handle(row);
  };
  const drag = dragging && {
    draggable: depth > 0,
    onDragStart: () => dragging.onStart(row),
    onDragOver: accept(dragging.onOver),
    onDrop: accept(dragging.onDrop),
    onDragEnd: dragging.onEnd,
  };
  return (
    // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the tree keeps the focus and reads the keys
    <div
      id={id}
      role="treeitem"
      aria-level={depth + 1}
      aria-expanded={open}
      aria-selected={selected}
      style={{ "--depth": depth }}
      onClick={onClick}
      {...drag}
    >
      <span class="twist">{open !== undefined && <Icon name="chevron" />}</span>
      <Icon name={row.icon} />
      <bdi class={`label ${row.tone ?? ""}`} title={row.label}>
        {row.label}
      </bdi>
      {children}
    </div>
  );
}
