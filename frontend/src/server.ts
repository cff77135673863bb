/** Calling the API as the signed-in user. */

export const RETRY_MS = 3000;
const TIMEOUT_MS = 15000;
const SLOWEST_BYTES_A_MS = 20;

export class SignedOut extends Error {}
/** The server says what has failed, such as its disk. It is worth another try. */
export class Unavailable extends Error {}

/** It throws unless the server gave an answer, which may be a refusal. */
export async function call(method: string, path: string, body?: object): Promise<Response> {
  const token = document.cookie.match(/(?:^|; )fissura_csrf=([^;]+)/)?.[1] ?? "";
  const raw = body instanceof Blob;
  const response = await fetch(path, {
    method,
    headers: {
      "Content-Type": raw ? "application/octet-stream" : "application/json",
      "X-CSRFToken": token,
    },
    body: raw ? body : JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS + (raw ? Math.ceil(body.size / SLOWEST_BYTES_A_MS) : 0)),
  });
  if (response.status === 401 || response.status === 403) throw new SignedOut();
  if (response.status === 503) throw new Unavailable(await reasonOf(response));
  // Anything else came from a proxy or a passing fault, and is worth another try.
  if (!response.ok && ![400, 404, 409].includes(response.status)) throw new Error();
  return response;
}

export async function reasonOf(response: Response): Promise<string> {
  const body = await response.json();
  return body.detail ?? JSON.stringify(body);
}
