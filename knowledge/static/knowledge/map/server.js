// Requests to the map's addresses. A reply has a `failure`, the name of a text, if the server gave no answer.
import { address } from "./page.js";

const PATIENCE_MS = 60_000;

// Signing in again in another tab changes the token, so the cookie goes before the one in the page.
const csrfToken = () => document.cookie.match(/(?:^|; )graphium_csrf=(\w+)/)?.[1] ?? document.querySelector("#map [name=csrfmiddlewaretoken]").value;

async function request(path, options) {
  try {
    const response = await fetch(address + path, { redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS), ...options });
    if (response.type === "opaqueredirect" || response.status === 403) return { failure: "signedOut" };
    if (response.status === 404) return { failure: "gone" };
    if (response.status === 400 || response.status === 500) return { failure: "failed" };
    return response.status === 204 ? {} : await response.json();
  } catch {
    return { failure: "unreachable" };
  }
}

export const get = (path, query) => request(`${path}/?${new URLSearchParams(query)}`);

export function post(path, fields) {
  const body = new URLSearchParams({ ...fields, in_vault: document.querySelector("[data-vault]").dataset.vault });
  return request(`${path}/`, { method: "POST", body, headers: { "X-CSRFToken": csrfToken() } });
}
