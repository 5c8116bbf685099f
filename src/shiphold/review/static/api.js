const link = new URLSearchParams(location.search);

/** Who is at this page, and what the server said of the suite when it opened. */
export const session = { by: link.get("labeller") };

const NO_ANSWER = "The server does not answer. Is `shiphold review` running?";

/** Ask the server. An error `isPassing` when the same request may work later. */
export async function ask(name, request = {}) {
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${link.get("token")}`, "Content-Type": "application/json" },
    body: JSON.stringify({ by: session.by, ...request }),
    signal: name.endsWith("label") ? AbortSignal.timeout(10_000) : null,
  }).catch(() => null);
  if (response?.ok) return response.json();
  const error = new Error(response ? await response.text() : NO_ANSWER);
  throw Object.assign(error, { isPassing: !response || response.status >= 500 });
}
