// The view is kept in the address, as #run=…&word=…&cut=…. A notebook's frame has no address to keep it in.

const parseAddress = (hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));

// A new step is one that Back undoes.
function writeAddress(view, newStep = false) {
  if (location.protocol === "about:") return;
  const hash = `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value !== ""))}`;
  if (hash === location.hash) return;
  if (newStep) history.pushState(null, "", hash);
  else history.replaceState(null, "", hash);
}
