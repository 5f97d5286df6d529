<script lang="ts">
  import uPlot from 'uplot';
  import { cssValue, theme } from '../preferences/theme.ts';
  import { type Sample, SPAN } from '../state/series.ts';
  import { count, roughly } from '../text/format.ts';

  interface Line {
    key: keyof Sample;
    label: string;
    colour: string;
  }

  const MIN_SPAN = 15;

  const spanOf = (first: number, last: number): [number, number] => [
    Math.max(first, last - SPAN),
    Math.max(last, first + MIN_SPAN),
  ];
  const figure = (value: number) => count(value < 10 ? Math.round(value * 10) / 10 : Math.round(value));

  const { title, samples, now, lines }: { title: string; samples: Sample[]; now?: Sample; lines: Line[] } = $props();
  let [width, height] = $state([0, 0]);
  let holder: HTMLElement;
  let plot = $state.raw<uPlot>();

  $effect(() => {
    void theme.current;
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
        x: { time: false, range: ({ data: [times = []] }) => spanOf(times[0] ?? 0, times[times.length - 1] ?? 0) },
        y: { range: (_, _least, most) => [0, Math.max(most * 1.15, 2)] },
      },
      axes: [
        { ...axis, size: 22, grid: { show: false }, values: (_, times) => times.map((time) => `${roughly(time)} s`) },
        {
          ...axis,
          size: 32,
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
          <b>{figure(now?.[key] ?? 0)}</b>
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
