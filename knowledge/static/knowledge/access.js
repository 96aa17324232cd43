// What django-unfold's own controls lack for a keyboard and a screen reader.
document.addEventListener("DOMContentLoaded", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  all(".material-symbols-outlined:not(button, a, label)").forEach((icon) => icon.closest("a, button")?.textContent.trim() !== icon.textContent.trim() && (icon.ariaHidden = true));
  for (const control of all("#nav-sidebar-inner h2[x-on\\:click]")) {
    Object.assign(control, { tabIndex: 0, role: "button" });
    control.addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), control.click()));
  }
});
