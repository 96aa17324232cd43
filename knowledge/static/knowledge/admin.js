// The small behaviours that the admin's screens share.
(() => {
  const PREVIEW_PAUSE_MS = 350;
  const JOB_REFRESH_MS = 4000;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const openVault = () => document.querySelector("[data-vault]")?.dataset.vault ?? "";

  // Another tab may switch vaults while a form is open here.
  function nameVaultInForms() {
    for (const form of all("form[method=post]")) {
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "in_vault", value: openVault() }));
    }
  }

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

  function showCitedPlace() {
    const place = document.querySelector(".g-reading mark") ?? document.querySelector(".g-text-cited");
    // The page is hidden, and so cannot scroll, until unfold has set its theme.
    const scroll = () => (document.documentElement.hasAttribute("x-cloak") ? requestAnimationFrame(scroll) : place.scrollIntoView({ block: "center" }));
    if (place) scroll();
  }

  function refreshWhileJobsRun() {
    const isInUse = () => document.querySelector("input[type=checkbox]:checked, input:focus:not(:placeholder-shown)");
    if (document.querySelector(":is(#result_list, .g-facts) .g-unfinished")) {
      setInterval(() => isInUse() || document.hidden || location.reload(), JOB_REFRESH_MS);
    }
  }

  document.addEventListener("DOMContentLoaded", () => {
    nameVaultInForms();
    all("[data-load]").forEach((element) => fill(element, fetch(element.dataset.load)));
    all("[data-preview]").forEach(keepPreviewing);
    all("[data-block-link]").forEach(offerBlockLinks);
    for (const box of all("[data-check-all]")) {
      box.addEventListener("change", () => all(`[name=${box.dataset.checkAll}]`, box.form).forEach((one) => (one.checked = box.checked)));
    }
    showCitedPlace();
    refreshWhileJobsRun();
  });
})();
