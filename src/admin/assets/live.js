const pauseMs = 1000;
const patienceMs = 5000;
const silenceAlert = document.querySelector('[role=alert]');

/** Changes only what differs, so that selected text stays selected while all around it goes on. */
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  if (olds.length === freshes.length && old.cloneNode().isEqualNode(fresh.cloneNode())) {
    for (const [index, child] of olds.entries()) patch(child, freshes[index]);
  } else {
    old.replaceWith(fresh);
  }
}

async function refresh() {
  const response = await fetch(location.pathname, { signal: AbortSignal.timeout(patienceMs) });
  if (!response.ok) throw new Error(`The page answered ${response.status}.`);
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  document.title = page.title;
  patch(document.querySelector('main'), page.querySelector('main'));
}

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, pauseMs));
  silenceAlert.hidden = await refresh().then(
    () => true,
    () => false,
  );
  if (!silenceAlert.hidden) document.title = 'Shelfgate: no answer';
}
