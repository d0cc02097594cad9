// Asking Python. A reply is lines of JSON: any progress, and then a result or an error.

export async function ask(question, body, { signal, onProgress } = {}) {
  const request = { method: "POST", body: JSON.stringify(body), signal };
  const response = await fetch(`api/${question}`, request).catch(cutOff);
  const reply = await lastLine(response, onProgress).catch(cutOff);
  if (reply.error) throw new Error(reply.error);
  return reply.result;
}

function cutOff() {
  throw new Error(
    "The playground gave no answer. Is `neuronkit playground` still running? Its terminal shows any failure.",
  );
}

async function lastLine(response, onProgress) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let last = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (last + part.value).split("\n");
    last = lines.pop();
    if (lines.length) onProgress?.(JSON.parse(lines.at(-1)));
  }
  return JSON.parse(last);
}

/**
 * Returns `send(question, body)`, which gives undefined for a failed, cancelled or stale request.
 *
 * A new request ends the one before it. With `overlapping`, for dragging, both run, and a reply
 * is stale only if a newer one has come.
 */
export function createChannel({ notices, onSend, overlapping = false }) {
  let sent = 0;
  let newest = 0;
  let controller;

  function cancel() {
    controller?.abort();
    notices.idle(send);
  }

  async function send(question, body) {
    onSend();
    if (!overlapping) controller?.abort();
    controller = new AbortController();
    const { signal } = controller;
    const number = ++sent;
    const onProgress = (progress) => notices.busy(send, progress, cancel);
    const [reply] = await Promise.allSettled([ask(question, body, { signal, onProgress })]);
    if (signal.aborted || number < newest) return undefined;
    newest = number;
    notices.idle(send);
    if (reply.status === "rejected") notices.report(reply.reason.message, send);
    return reply.value;
  }

  return Object.assign(send, { cancel });
}
