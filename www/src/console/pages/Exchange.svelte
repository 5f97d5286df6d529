<script lang="ts">
  import { isBuiltIn } from '../../design/schema.ts';
  import Facts from '../../panels/Facts.svelte';
  import { count, nameOf } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { code } from '../../text/phrases.ts';
  import { exchangeIn } from '../broker/http.ts';
  import { rightsTo } from '../broker/repeat.svelte.ts';
  import Bindings from '../parts/Bindings.svelte';
  import Figures from '../parts/Figures.svelte';
  import GraphLink from '../parts/GraphLink.svelte';
  import Heading from '../parts/Heading.svelte';
  import Missing from '../parts/Missing.svelte';
  import Publish from '../parts/Publish.svelte';
  import Remove from '../parts/Remove.svelte';
  import { traitsOf } from '../parts/traits.ts';
  import { getPlace, type PageProps } from '../place.ts';
  import { rate } from '../text/format.ts';
  import { w } from '../text/words.ts';

  const { rows, name }: PageProps = $props();
  const place = getPlace();
  const { vhost } = place;
  const exchange = $derived(rows.exchanges.find((each) => exchangeIn(each.name) === name));
  const rights = rightsTo(vhost, () => name);
</script>

{#if exchange}
  <Heading name={nameOf(exchange.name)} tags={[exchange.type, ...traitsOf(exchange)]}>
    <GraphLink kind="exchange" name={exchange.name} isWorded />
    {#if !exchange.internal}
      <Publish exchange={exchange.name} mayDelay={exchange.type === 'x-delayed-message'} />
    {/if}
    {#if !isBuiltIn(exchange.name)}
      <Remove
        path={['exchanges', vhost, name]}
        question={w().confirmDeleteExchange(exchange.bindings, code(name), code(vhost))}
        isAllowed={rights.value?.configure ?? false}
        leavesFor={place.href('exchanges')}
      />
    {/if}
  </Heading>
  <Figures
    figures={[
      { label: w().published, value: count(exchange.published) },
      { label: w().incoming, value: rate(exchange.publishRate) },
      { label: w().bindings.queue, value: count(exchange.bindings) },
    ]}
  />
  {#if exchange.name === ''}
    <p class="panel nothing">{w().bindings.ofDefault}</p>
  {:else}
    <Bindings {rows} {name} end="source" isAllowed={rights.value?.read ?? false} />
    <Bindings {rows} {name} end="destination" isAllowed={rights.value?.write ?? false} />
  {/if}
  {#if Object.keys(exchange.arguments).length > 0 || exchange.alternateExchange !== null}
    <section class="panel padded stack" aria-label={t().details}>
      <h2>{t().details}</h2>
      <Facts facts={Object.entries(exchange.arguments)} />
      {#if exchange.alternateExchange !== null}
        <p><a href={place.href('exchanges', exchange.alternateExchange)}>{t().fields.alternate}</a></p>
      {/if}
    </section>
  {/if}
{:else}
  <Missing name={distinct(name)} />
{/if}
