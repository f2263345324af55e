// Browser storage, which a private window or a sandboxed frame may refuse.

type Area = "localStorage" | "sessionStorage";

export function recall(area: Area, key: string): string {
  try {
    return window[area].getItem(`wick.${key}`) ?? "";
  } catch {
    return "";
  }
}

export function remember(area: Area, key: string, value: string): void {
  try {
    window[area].setItem(`wick.${key}`, value);
  } catch {
    // The value then lasts until the page is closed.
  }
}
