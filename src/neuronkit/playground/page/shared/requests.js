// Asking Python. A reply is lines of JSON: any progress, and then a result or an error.

/** Python's own "no": unlike a lost reply, asking again would not help. */
export class Refusal extends Error {}

export async function ask(question, body, { signal, onProgress } = {}) {
  const request = { method: "POST", body: JSON.stringify(body), signal };
  const response = await fetch(`api/${question}`, request).catch(cutOff);
  const reply = await lastLine(response, onProgress).catch(cutOff);
  if (reply.error) throw new Refusal(reply.error);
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
