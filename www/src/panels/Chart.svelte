<script lang="ts" generics="Key extends string">
  import uPlot from 'uplot';
  import { cssValue, theme } from '../preferences/theme.ts';
  import { SPAN } from '../state/series.ts';
  import { duration, roughly, rounded } from '../text/format.ts';

  type Sample = Record<NoInfer<Key> | 'time', number>;

  interface Line {
    key: Key;
    label: string;
    colour: string;
  }

  const MIN_SPAN = 15;
  /** The seconds that there may be between two labels. */
  const PAST_STEPS = [10, 20, 60, 120, 300, 600, 1200];

  const spanOf = (first: number, last: number): [number, number] => [
    Math.max(first, last - SPAN),
    Math.max(last, first + MIN_SPAN),
  ];
  const timeLabel = (time: number) => (time < 0 ? `−${duration(-1000 * time)}` : `${roughly(time)} s`);

  interface Props {
    title: string;
    samples: Sample[];
    /** The figures to show in the legend. */
    now?: Sample;
    lines: readonly Line[];
    /** Shows this many seconds up to the present, which is the time zero. */
    past?: number;
  }

  const { title, samples, now, lines, past }: Props = $props();
  let [width, height] = $state([0, 0]);
  let holder: HTMLElement;
  let plot = $state.raw<uPlot>();

  $effect(() => {
    void [theme.current, past];
    const axis = {
      stroke: cssValue('--muted'),
      font: `11px ${cssValue('font-family')}`,
      ticks: { show: false },
      gap: 4,
    };
    const options: uPlot.Options = {
      width: 0,
      height: 0,
      padding: [8, 12, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: {
          time: false,
          range: ({ data: [times = []] }) => (past ? [-past, 0] : spanOf(times[0] ?? 0, times[times.length - 1] ?? 0)),
        },
        y: { range: (_, _least, most) => [0, Math.max(most * 1.15, 2)] },
      },
      axes: [
        {
          ...axis,
          size: 22,
          grid: { show: false },
          values: (_, times) => times.map(timeLabel),
          ...(past && { incrs: PAST_STEPS, space: 70 }),
        },
        {
          ...axis,
          size: past ? 42 : 32,
          space: 24,
          grid: { stroke: cssValue('--line'), width: 1 },
          values: (_, values) => values.map(roughly),
        },
      ],
      series: [
        {},
        ...lines.map(({ colour }) => ({
          stroke: cssValue(colour),
          fill: `${cssValue(colour)}18`,
          width: 1.75,
          // The latest point, so that one with no line to it can be seen.
          points: { show: true, size: 5, fill: cssValue(colour), filter: ({ data }: uPlot) => [data[0].length - 1] },
        })),
      ],
    };
    const made = new uPlot(options, [], holder);
    plot = made;
    return () => made.destroy();
  });

  $effect(() => plot?.setSize({ width, height }));
  $effect(() =>
    plot?.setData([samples.map(({ time }) => time), ...lines.map(({ key }) => samples.map((sample) => sample[key]))]),
  );
</script>

<figure>
  <figcaption>
    <h2>{title}</h2>
    <ul class="hint">
      {#each lines as { key, label, colour } (key)}
        <li class="row">
          <span class="swatch" style:background="var({colour})"></span>{label}
          {#if now}
            <b>{rounded(now[key])}</b>
          {/if}
        </li>
      {/each}
    </ul>
  </figcaption>
  <div class="plot" bind:this={holder} bind:clientWidth={width} bind:clientHeight={height}></div>
</figure>

<style>
  figure {
    display: grid;
    grid-template: auto minmax(0, 1fr) / minmax(0, 1fr);
  }

  ul {
    display: flex;
    flex-wrap: wrap;
    gap: 0 10px;
  }

  li {
    gap: 4px;
  }

  b {
    min-width: 2.2ch;
    color: var(--text);
  }

  .plot {
    contain: strict;
  }
</style>
