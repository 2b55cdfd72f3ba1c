import { fillKeys, paste, press } from "./session.mjs";

export const TREE = "Namespaces and tables";

export async function openBucket(page, uri, minio) {
  await press(page, "Open…");
  await page.getByRole("textbox", { name: "Location" }).fill(uri);
  await fillKeys(page, minio);
  await press(page, "Open read-only");
}

/** Takes an action on the selected row, with its dialog's fields filled in. */
export async function act(page, action, fields = {}, button = action) {
  await press(page, action);
  for (const [label, text] of Object.entries(fields)) await paste(page, label, text);
  await press(page.getByRole("dialog"), button);
}

export async function openFolder(page, folder) {
  await press(page, "Open…");
  await page.getByRole("dialog").locator("[type=file]").setInputFiles(folder);
  await page.getByRole("dialog").waitFor({ state: "detached" });
}
