// Conveniences only: every page works without them.

const REFRESH_MS = 10000;
const PREVIEW_MS = 350;

async function replacePart(id, options, isCurrent = () => true) {
  const reply = await fetch(location.href, options);
  const part = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById(id);
  if (part && isCurrent()) document.getElementById(id).replaceChildren(...part.childNodes);
}

// A key presses whatever names it in data-key, unless the key already means something where the focus is.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=radio], [type=checkbox]), select, textarea");
  const activates = event.key === "Enter" && event.target.matches("a, button, summary, audio, video");
  if (typing || activates || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const player = key === "p" && document.querySelector("audio, video");
  const control = [...document.querySelectorAll("[data-key]")].find((it) => it.dataset.key.toLowerCase() === key);
  if (player) player.paused ? player.play() : player.pause();
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  control.click();
});

for (const form of document.querySelectorAll("form[data-busy]")) {
  form.addEventListener("submit", ({ submitter }) => {
    if (submitter) Object.assign(submitter, { textContent: form.dataset.busy, disabled: true });
  });
}

for (const form of document.querySelectorAll("form[data-preview]")) {
  let latest;
  form.addEventListener("input", () => {
    clearTimeout(latest);
    const mine = (latest = setTimeout(() => {
      const body = new URLSearchParams(new FormData(form));
      replacePart(form.dataset.preview, { method: "POST", body }, () => mine === latest);
    }, PREVIEW_MS));
  });
}

// Not while the focus is inside: someone on a keyboard would lose their place.
for (const part of document.querySelectorAll("[data-refresh]")) {
  const isIdle = () => !document.hidden && !part.contains(document.activeElement) && getSelection().isCollapsed;
  setInterval(() => isIdle() && replacePart(part.id, {}, isIdle).catch(() => {}), REFRESH_MS);
}
