const PATHS = {
  warehouse: "M2.5 4c0-2.4 11-2.4 11 0s-11 2.4-11 0v8c0 2.4 11 2.4 11 0V4M2.5 8c0 2.4 11 2.4 11 0",
  namespace: "M8 1.8 13.5 5v6L8 14.2 2.5 11V5zM2.5 5 8 8l5.5-3M8 8v6",
  folder: "M2 3.5h4l1.5 1.8H14v7.2H2z",
  table: "M2.5 3h11v10h-11zM2.5 6.3h11M6.5 6.3V13",
  view: "M1.5 8C5 2.5 11 2.5 14.5 8 11 13.5 5 13.5 1.5 8zM8 6.5a1.5 1.5 0 1 0 .01 0",
  "generic-table": "M4 2h5l3 3v9H4zM9 2v3h3",
  chevron: "m6 4 4 4-4 4",
  check: "m3 8.5 3.2 3L13 4.5",
  cross: "m4 4 8 8M12 4l-8 8",
  error: "M8 1.8a6.2 6.2 0 1 0 .01 0M6 6l4 4M10 6l-4 4",
  warning: "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.3v.1",
  note: "M8 1.8a6.2 6.2 0 1 0 .01 0M8 7.5V11M8 5.1v.1",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  link: "M6.5 9.5l3-3M7 4.5l1-1a3 3 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3 3 0 0 1 3.5 8l1-1",
  theme: "M8 2a6 6 0 1 0 6 6.5A4.6 4.6 0 0 1 8 2z",
  plus: "M8 3v10M3 8h10",
  undo: "M5.5 3.5 2.5 6.5l3 3M2.5 6.5h7a3.3 3.3 0 0 1 0 6.6H7",
  play: "M5 3.2v9.6L12.5 8z",
  fix: "m2.5 13.5 8-8M11 1.5v1M14.5 5h-1M13.5 2.5l-.7.7M7.5 2.5l.5.7M13.5 8.5l-.7-.5",
  download: "M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10",
  upload: "M8 11V3M4.5 6 8 2.5 11.5 6M3 13.5h10",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
