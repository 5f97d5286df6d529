<!-- The language and the theme. -->
<script lang="ts">
  import Moon from '@lucide/svelte/icons/moon';
  import Sun from '@lucide/svelte/icons/sun';
  import IconButton from '../forms/IconButton.svelte';
  import { theme } from '../preferences/theme.ts';
  import { language, t } from '../text/language.ts';

  const isDark = $derived(theme.current === 'dark');
  const otherLanguage = $derived(language.current === 'en' ? 'zh-Hans' : 'en');
</script>

<button type="button" class="button quiet" lang={otherLanguage} onclick={() => (language.current = otherLanguage)}>
  {t().otherLanguage}
</button>
<IconButton
  icon={isDark ? Sun : Moon}
  label={t().darkTheme}
  aria-pressed={isDark}
  onclick={() => (theme.current = isDark ? 'light' : 'dark')}
/>
