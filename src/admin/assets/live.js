const pauseMs = 1000;
const patienceMs = 5000;
const silenceAlert = document.querySelector('[role=alert]');

async function refresh() {
  const response = await fetch(location.pathname, { signal: AbortSignal.timeout(patienceMs) });
  if (!response.ok) throw new Error(`The page answered ${response.status}.`);
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  document.title = page.title;
  // Someone who is copying a key keeps the selection, and still gets the verdict.
  const part = getSelection().isCollapsed ? 'main' : 'main .verdict';
  const fresh = page.querySelector(part);
  const old = document.querySelector(part);
  if (!old.isEqualNode(fresh)) old.replaceWith(fresh);
}

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, pauseMs));
  silenceAlert.hidden = await refresh().then(
    () => true,
    () => false,
  );
  if (!silenceAlert.hidden) document.title = 'Shelfgate: no answer';
}
