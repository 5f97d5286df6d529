// How wide text will be drawn. That depends on the fonts that the machine has, so the browser is asked.
import { cssValue } from '../preferences/theme.ts';

const pen = document.createElement('canvas').getContext('2d') as CanvasRenderingContext2D;

/** `font` is a CSS font without its family, and `family` the variable of the page that holds that. */
function measurer(font: string, family: string): (text: string) => number {
  let whole: string | undefined;
  return (text) => {
    whole ??= `${font} ${cssValue(family)}`;
    pen.font = whole;
    return Math.ceil(pen.measureText(text).width);
  };
}

export const wideNameWidth = measurer('650 14px', '--sans');
export const narrowNameWidth = measurer('650 13px', '--sans');
export const summaryWidth = measurer('11.5px', '--sans');
export const labelWidth = measurer('12px', '--mono');
