// Where squares and walls lie. The unit is a groove's width, and the origin the top left.

export const TILE = 4;
const PITCH = TILE + 1;

export const isWall = (move) => move.length === 3;

export class Geometry {
  constructor(size, flipped) {
    Object.assign(this, { size, flipped, width: PITCH * size - 1 });
  }

  /** The square in a column and row of the screen. */
  squareAt(column, row) {
    return this.#name(...this.#turned(column, row, this.size - 1));
  }

  /** The wall whose middle is at the lower right corner of a column and row. */
  wallAt(column, row, direction) {
    const within = (index) => Math.max(0, Math.min(index, this.size - 2));
    return this.#name(...this.#turned(within(column), within(row), this.size - 2)) + direction;
  }

  /** The rectangle of a square or a wall. */
  box(move) {
    const last = this.size - (isWall(move) ? 2 : 1);
    const [column, row] = this.#turned(move.charCodeAt(0) - 97, Number(move[1]) - 1, last);
    const [x, y] = [PITCH * column, PITCH * row];
    if (!isWall(move)) return { x, y, width: TILE, height: TILE };
    if (move[2] === "h") return { x, y: y + TILE, width: TILE + PITCH, height: 1 };
    return { x: x + TILE, y, width: 1, height: TILE + PITCH };
  }

  centre(move) {
    const { x, y, width, height } = this.box(move);
    return [x + width / 2, y + height / 2];
  }

  /** Whether a point lies along a wall, at most `reach` from its middle line. */
  isOnWall(wall, [x, y], reach) {
    const [middleX, middleY] = this.centre(wall);
    const [along, across] = wall[2] === "h" ? [x - middleX, y - middleY] : [y - middleY, x - middleX];
    return Math.abs(along) <= PITCH && Math.abs(across) <= reach;
  }

  /** The square under a point, or the nearest to a point in a groove; null off the board. */
  squareNear(x, y) {
    const [column, row] = [x, y].map((length) => Math.floor((length + 0.5) / PITCH));
    return [column, row].every((index) => index >= 0 && index < this.size) ? this.squareAt(column, row) : null;
  }

  /** The wall in the nearest groove whose middle is nearest, and how far that groove's middle is. */
  wallNear(x, y) {
    const [column, row] = [x, y].map((length) => (length - TILE - 0.5) / PITCH);
    const nearest = (place) => Math.max(0, Math.min(Math.round(place), this.size - 2));
    const [across, down] = [column, row].map((place) => PITCH * Math.abs(place - nearest(place)));
    return { wall: this.wallAt(nearest(column), nearest(row), down <= across ? "h" : "v"), distance: Math.min(across, down) };
  }

  /** From column and row to file and rank, or back. */
  #turned(across, along, last) {
    return this.flipped ? [last - across, along] : [across, last - along];
  }

  #name(file, rank) {
    return "abcdefghi"[file] + (rank + 1);
  }
}
