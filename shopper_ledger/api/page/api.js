let token = "";

export function useToken(given) {
  token = given.trim();
}

// Resolves to the answer's JSON. Rejects with an Error whose message is for the user, and with `status`.
export async function call(path, body) {
  const headers = { ...(token && { Authorization: `Bearer ${token}` }) };
  const post = { method: "POST", body: JSON.stringify(body) };
  if (body) headers["Content-Type"] = "application/json";
  const response = await fetch(`v1/${path}`, { headers, ...(body && post) }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(problem.detail), { status: response.status });
}

export const about = (shopperId, what) => call(`shoppers/${encodeURIComponent(shopperId)}/${what}`);
