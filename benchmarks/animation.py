"""How fast the Learn page's algorithm plays in Chromium."""

from tests.browser.driver import Visitor, chromium, running_app

_SECONDS = 5
# Every step has its own sentence, which changes only with the picture.
_COUNT_STEPS = """(caption, seconds) => new Promise((done) => {
    const start = performance.now();
    let [shown, steps] = [caption.textContent, 0];
    const look = () => {
        if (caption.textContent !== shown) steps += 1;
        shown = caption.textContent;
        const elapsed = (performance.now() - start) / 1000;
        if (elapsed < seconds) requestAnimationFrame(look);
        else done(steps / elapsed);
    };
    look();
})"""


def animation():
    """Steps a second that reach the screen at 500 points, with the speed set to 30."""
    with chromium() as browser, running_app() as server:
        visitor = Visitor(browser, f"{server.url}/learn?lesson=algorithm&scene=ring&speed=30")
        visitor.page.get_by_role("button", name="Play").click()
        visitor.sees("queue", "caption")
        steps = visitor.component("caption").evaluate(_COUNT_STEPS, _SECONDS)
        print(f"      500 points: {steps:.1f} steps a second (target 20)")
