// The page follows the system's light or dark, until the reader chooses the other.

const themeButton = document.querySelector(".theme");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function otherTheme() {
  const now = document.documentElement.dataset.theme ?? (systemIsDark.matches ? "dark" : "light");
  return now === "dark" ? "light" : "dark";
}

function offerOtherTheme() {
  themeButton.textContent = `Switch to ${otherTheme()}`;
  themeButton.hidden = false;
}

themeButton.addEventListener("click", () => {
  document.documentElement.dataset.theme = otherTheme();
  offerOtherTheme();
});
systemIsDark.addEventListener("change", offerOtherTheme);
offerOtherTheme();
