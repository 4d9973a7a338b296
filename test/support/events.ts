/** Opens a subscription over server-sent events. `next` gives each result, and undefined once it has ended. */
export async function subscribe(url, token, query, variables = undefined) {
  const abort = new AbortController();
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      accept: 'text/event-stream',
    },
    body: JSON.stringify({ query, variables }),
    signal: abort.signal,
  });
  async function* results() {
    let pending = '';
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const lines = (pending + text).split('\n');
      pending = lines.pop();
      for (const line of lines) if (line.startsWith('data: ')) yield JSON.parse(line.slice(6));
    }
  }
  const iterator = results();
  return { response, next: async () => (await iterator.next()).value, close: () => abort.abort() };
}
