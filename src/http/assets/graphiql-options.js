// Runs in GraphiQL's page. It makes the Headers pane one pane for the whole window, and the only source of headers.

/** Keeps what was typed in sessionStorage, where it outlives a reload and never meets another window's. */
class HeadersPane {
  static #key = 'shelfgate:headers';
  #prefilled;
  #changes = new EventTarget();
  isDrawn = false;

  constructor(prefilled) {
    this.#prefilled = prefilled;
  }

  get text() {
    return sessionStorage.getItem(HeadersPane.#key) ?? this.#prefilled;
  }

  get headers() {
    try {
      return JSON.parse(this.text) ?? {};
    } catch {
      return {};
    }
  }

  subscribe = (listener) => {
    this.#changes.addEventListener('change', listener);
    return () => this.#changes.removeEventListener('change', listener);
  };

  /** Takes the editor's model. A flush is GraphiQL putting in the headers of another tab. */
  follow(model) {
    this.isDrawn = true;
    model.onDidChangeContent(({ isFlush }) => {
      if (isFlush) {
        queueMicrotask(() => model.getValue() !== this.text && model.setValue(this.text));
      } else {
        sessionStorage.setItem(HeadersPane.#key, model.getValue());
        this.#changes.dispatchEvent(new Event('change'));
      }
    });
  }
}

/** What the token says of itself. Only the server checks it. */
function describeToken(headers) {
  const [, value] = Object.entries(headers).find(([name]) => /^authorization$/i.test(name)) ?? [];
  try {
    const { tenant } = JSON.parse(atob(value.split('.')[1].replaceAll('-', '+').replaceAll('_', '/')));
    return typeof tenant === 'string' ? `tenant ${tenant}` : 'your token';
  } catch {
    return 'paste a token under Headers';
  }
}

function Title({ pane }) {
  const token = React.useSyncExternalStore(pane.subscribe, () => describeToken(pane.headers));
  return React.createElement('span', { role: 'status' }, `Shelfgate · ${token}`);
}

/** GraphiQL stores a query only once it is edited, and opens a blank tab if it finds tabs but no query. */
function lastQuery() {
  const { tabs, activeTabIndex } = JSON.parse(localStorage.getItem('graphiql:tabState')) ?? {};
  return localStorage.getItem('graphiql:query') ?? tabs?.[activeTabIndex]?.query;
}

globalThis.graphiqlOptions = ({ headers, examples }) => {
  const pane = new HeadersPane(headers);
  monaco.editor.onDidCreateModel((model) => model.uri.path.includes('request-headers') && pane.follow(model));

  // The result on show was for other headers, and is often the refusal that made someone change them.
  const isResult = (model) => model.uri.path.includes('response');
  pane.subscribe(() => monaco.editor.getModels().find(isResult)?.setValue(''));

  // A new token may be the first that can read the schema. This is GraphiQL's shortcut for fetching it again.
  let typing;
  pane.subscribe(() => {
    clearTimeout(typing);
    typing = setTimeout(() => dispatchEvent(new KeyboardEvent('keydown', { ctrlKey: true, key: 'R' })), 300);
  });

  return {
    title: React.createElement(Title, { pane }),
    subscriptionsProtocol: 'SSE',
    defaultTabs: examples.map((query) => ({ query })),
    query: lastQuery(),
    shouldPersistHeaders: false,
    initialHeaders: pane.text,
    // The schema is first fetched before there is a pane to read.
    additionalHeaders: () => (pane.isDrawn ? {} : pane.headers),
    // Yoga has just copied the query into the address, which a reload would send: too long, if the query is.
    onEditQuery: () => history.replaceState(null, '', location.pathname),
  };
};
