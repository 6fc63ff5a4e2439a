// Each picture's controls turn to the frame that was drawn for their values. Only that and its neighbours load.
for (const figure of document.querySelectorAll(".flip-book")) {
  const { controls, frames } = JSON.parse(figure.querySelector("script").textContent);
  const inputs = [...figure.querySelectorAll(".control :is(input, select)")];
  const images = figure.querySelectorAll("img");
  const caption = figure.querySelector("figcaption");
  const places = () => inputs.map((input) => Number(input.value));
  const load = ({ src }) => Object.assign(new Image(), { src });
  let wanted = images[0].getAttribute("src");

  function frameAt(places) {
    const frame = frames[places.reduce((index, place, k) => index * controls[k].words.length + place, 0)];
    return frame.solved && answers.passed(figure.dataset.follows) ? { ...frame, ...frame.solved } : frame;
  }

  // The sentence changes with its picture, so that the two never disagree.
  async function turn() {
    const frame = frameAt(places());
    if (frame.src === wanted) return;
    wanted = frame.src;
    figure.ariaBusy = true;
    const image = load(frame);
    const arrived = await new Promise((resolve) => {
      image.onload = () => resolve(true);
      image.onerror = () => resolve(false);
    });
    if (frame.src !== wanted) return;
    figure.ariaBusy = false;
    if (!arrived) {
      wanted = null;
      caption.textContent = "This picture could not be fetched. Move a control to try again.";
      return;
    }
    for (const each of images) each.src = frame.src;
    images[0].alt = `${frame.titles} ${frame.caption}`;
    figure.querySelector(".fixed").textContent = frame.fixed;
    caption.textContent = frame.caption;
  }

  inputs.forEach((input, k) => {
    function loadNeighbours() {
      for (const place of [places()[k] - 1, places()[k] + 1]) {
        if (place in controls[k].words) load(frameAt(places().with(k, place)));
      }
    }
    input.addEventListener("focus", loadNeighbours);
    input.addEventListener("input", () => {
      if (input.type === "range") {
        input.previousElementSibling.textContent = input.ariaValueText = controls[k].words[input.value];
      }
      turn().then(loadNeighbours);
    });
  });
  answers.follow(turn);
}
