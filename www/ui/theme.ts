import { useLayoutEffect, useState } from "preact/hooks";

const KEY = "lakepath-theme";

/** Browsers that block storage throw on any use of it. The choice then lasts as long as the page. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** The system's theme, until the user picks the other. */
export function useTheme() {
  const [chosen, setChosen] = useState(() => withStorage((storage) => storage.getItem(KEY)));
  const theme = chosen ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  useLayoutEffect(() => {
    if (!chosen) return;
    document.documentElement.dataset.theme = chosen;
    withStorage((storage) => storage.setItem(KEY, chosen));
  }, [chosen]);
  return { theme, toggleTheme: () => setChosen(theme === "dark" ? "light" : "dark") };
}
