// Importing the board fetches and runs Plotly, before the first page has been worked out.
import "./board.js";

export default () => {};
