// Notes the time from each key press to the end of the first frame that shows another trial.
() => {
  window.waits = [];
  const shown = () => document.querySelector(".trial")?.textContent;

  function time(press) {
    const before = shown();
    const painted = () => waits.push(performance.now() - press.timeStamp);
    const look = () => (shown() && shown() !== before ? setTimeout(painted) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  }

  addEventListener("keydown", time, { capture: true });
}
