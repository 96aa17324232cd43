// The small behaviours that the admin's screens share.
(() => {
  const PREVIEW_PAUSE_MS = 350;
  const JOB_REFRESH_MS = 4000;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];

  async function fill(element, request) {
    const response = await request.catch(() => null);
    if (response?.ok && !response.redirected) element.innerHTML = await response.text();
  }

  function keepPreviewing(preview) {
    const form = preview.closest("form");
    let timer;
    let running;
    const refresh = () => {
      running?.abort();
      running = new AbortController();
      fill(preview, fetch(preview.dataset.preview, { method: "POST", body: new FormData(form), signal: running.signal })).catch(() => {});
    };
    form.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(refresh, PREVIEW_PAUSE_MS);
    });
    preview.addEventListener("click", (event) => event.target.closest("a")?.setAttribute("target", "_blank"));
    refresh();
  }

  function offerBlockLinks(text) {
    for (const block of all(":is(p, li, h1, h2, h3, h4, h5, h6)[id^=block-]", text)) {
      const href = `?block=${encodeURIComponent(block.id.slice("block-".length))}`;
      const link = Object.assign(document.createElement("a"), { href, className: "g-block-link", title: text.dataset.blockLink });
      block.insertBefore(link, block.querySelector(":scope > :is(ul, ol)"));
    }
  }

  // A search hit in memory or in a goal names the words that it showed.
  function markWords(words) {
    const texts = document.createTreeWalker(document.querySelector(".g-screen"), NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const at = texts.currentNode.data.indexOf(words);
      if (at < 0) continue;
      const range = new Range();
      range.setStart(texts.currentNode, at);
      range.setEnd(texts.currentNode, at + words.length);
      return range.surroundContents(document.createElement("mark"));
    }
  }

  // The page is hidden, and so can neither scroll nor take the focus, until unfold has set its theme.
  const onceShown = (act) => (document.documentElement.hasAttribute("x-cloak") ? requestAnimationFrame(() => onceShown(act)) : act());

  function showCitedPlace() {
    const words = new URLSearchParams(location.search).get("mark");
    if (words) markWords(words);
    const place = document.querySelector(words ? "mark" : ".g-reading mark") ?? document.querySelector(".g-text-cited");
    onceShown(() => place?.scrollIntoView({ block: "center" }));
  }

  function refreshWhileJobsRun() {
    const isInUse = () => document.querySelector("input[type=checkbox]:checked, input:focus:not(:placeholder-shown)") || all("[type=file]").some((one) => one.files.length);
    if (document.querySelector(":is(#result_list, .g-facts, #imports) .g-unfinished")) {
      setInterval(() => isInUse() || document.hidden || location.reload(), JOB_REFRESH_MS);
    }
  }

  document.addEventListener("DOMContentLoaded", () => {
    for (const element of all("[data-load]")) {
      const load = () => fill(element, fetch(element.dataset.load));
      if ("again" in element.dataset) setInterval(() => document.hidden || load(), JOB_REFRESH_MS);
      else load();
    }
    all("[data-preview]").forEach(keepPreviewing);
    all("[data-block-link]").forEach(offerBlockLinks);
    for (const box of all("[data-check-all]")) {
      box.addEventListener("change", () => all(`[name=${box.dataset.checkAll}]`, box.form).forEach((one) => (one.checked = box.checked)));
    }
    onceShown(() => document.activeElement === document.body && document.querySelector("[autofocus]")?.focus());
    showCitedPlace();
    refreshWhileJobsRun();
  });
})();
