"use strict";
// Search and filters. The report is whole without this script.
const form = document.getElementById("filters");
const findings = [...document.querySelectorAll(".finding")];
const facets = ["severity", "dimension", "zone", "rule"];
let texts;

function filter() {
  const words = form.text.value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = facets.filter((name) => form[name].value).map((name) => [name, form[name].value]);
  texts ??= findings.map((finding) => finding.textContent.toLowerCase());
  const pages = new Map();
  findings.forEach((finding, index) => {
    const isShown =
      chosen.every(([name, value]) => finding.dataset[name] === value) &&
      words.every((word) => texts[index].includes(word));
    if (finding.hidden === isShown) finding.hidden = !isShown;
    pages.set(finding.parentNode, (pages.get(finding.parentNode) ?? 0) + isShown);
  });
  // A page that is off screen is not laid out, so it must be told how tall it now is.
  pages.forEach((count, page) => page.style.setProperty("--rows", count));
  const asides = document.getElementById("asides");
  if (asides && (words.length || chosen.length)) asides.open = true;
  form.querySelector("output").value = `${[...pages.values()].reduce((a, b) => a + b, 0)} / ${findings.length}`;
}

function reveal() {
  const finding = document.getElementById(location.hash.slice(1));
  if (!finding?.matches(".finding")) return;
  if (finding.hidden) {
    form.reset();
    filter();
  }
  for (let part = finding; part; part = part.parentNode.closest("details")) part.open = true;
  finding.scrollIntoView();
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const link of document.querySelectorAll("a[data-rule]")) {
    link.addEventListener("click", () => {
      form.reset();
      form.rule.value = link.dataset.rule;
      filter();
    });
  }
  addEventListener("hashchange", reveal);
  reveal();
}
