//! What a listing is asked for. `Query` in `pkg/src/http/rows.ts` says what each field means.

use super::columns::Value;
use super::listed::Listed;
use crate::context::Figure;
use crate::definition::{Item, Section};
use crate::message::{Name, Table, text};
use crate::pattern::{self, Pattern};
use crate::refusal::{Result, refusal};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum List {
    Vhosts,
    Exchanges,
    Queues,
    Bindings,
    /// With the default exchange's binding to each queue.
    AllBindings,
    Connections,
    Channels,
    Consumers,
    /// `None` for a list of a definitions file that Leveret has no entries of.
    Definitions(Option<Section>),
}

#[derive(Debug, Clone)]
pub struct Order {
    pub column: Name,
    /// The one that the column shows, if any.
    pub figure: Option<Figure>,
    pub is_reversed: bool,
    pub page: Option<Page>,
}

#[derive(Debug, Clone, Copy)]
pub struct Page {
    pub skip: usize,
    pub size: usize,
}

pub struct Query {
    pub(super) list: List,
    pub(super) vhost: Option<Name>,
    pub(super) vhosts_of: Option<Name>,
    /// The value that each of these columns must have.
    conditions: Vec<(Name, Value)>,
    pub(super) name: Option<Pattern>,
    /// Whether `name` was given as a pattern, and not as plain text.
    pub(super) has_pattern: bool,
    pub(super) order: Option<Order>,
    /// Those that are read with each row.
    pub(super) figures: Vec<Figure>,
}

impl Query {
    pub fn read(query: &Table) -> Result<Self> {
        let query = Item(query.fields());
        let (conditions, name, order) = (query.table("where")?, query.table("name")?, query.table("order")?);
        let (name, order) = (Item(name.fields()), Item(order.fields()));
        let owner = query.get("ownedBy").map(|user| (&b"user"[..], user));
        let has_pattern = name.flag("isPattern", false)?;
        Ok(Self {
            list: read_list(query)?,
            vhost: query.text("vhost")?.map(Name::from),
            vhosts_of: query.text("vhostsOf")?.map(Name::from),
            conditions: conditions
                .fields()
                .chain(owner)
                .map(|(key, value)| ((*text(key)).into(), value.into()))
                .collect(),
            name: name.text("text")?.map(|text| name_filter(text, has_pattern)).transpose()?,
            has_pattern,
            order: order.text("column")?.map(|column| read_order(column, order)).transpose()?,
            figures: read_figures(query.text("figures")?.unwrap_or(""))?,
        })
    }

    pub(super) fn is_export(&self) -> bool {
        matches!(self.list, List::Definitions(_))
    }

    /// The text that a column must have, if the query says.
    pub(super) fn required(&self, column: &str) -> Option<&Name> {
        self.conditions.iter().find(|(name, _)| &**name == column)?.1.as_text()
    }

    pub(super) fn selects(&self, listed: &Listed<'_>) -> bool {
        self.vhost.as_ref().is_none_or(|vhost| listed.vhost() == Some(vhost))
            && (!self.is_export() || listed.is_exported())
            && self.conditions.iter().all(|(column, value)| listed.column(column) == *value)
    }
}

fn read_list(query: Item<'_>) -> Result<List> {
    Ok(match query.name("part")? {
        "vhosts" => List::Vhosts,
        "exchanges" => List::Exchanges,
        "queues" => List::Queues,
        "bindings" => List::Bindings,
        "all-bindings" => List::AllBindings,
        "connections" => List::Connections,
        "channels" => List::Channels,
        "consumers" => List::Consumers,
        "definitions" => List::Definitions(Section::named(query.name("section")?)),
        _ => return Err(refusal!(InvalidField { key: "part", wanted: "the name of a list" })),
    })
}

/// Their names, with a space between.
pub fn read_figures(names: &str) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    for name in names.split_terminator(' ') {
        figures
            .push(Figure::named(name).ok_or_else(|| refusal!(InvalidField { key: "figures", wanted: "their names" }))?);
    }
    Ok(figures)
}

fn read_order(column: &str, order: Item<'_>) -> Result<Order> {
    let page = order.table("page")?;
    let number = |key| Item(page.fields()).count(key).map(|count| count as usize);
    Ok(Order {
        column: column.into(),
        // A channel's own `confirm` says whether it is in that mode.
        figure: Figure::named(column.strip_prefix("message_stats.").unwrap_or(column)).filter(|_| column != "confirm"),
        is_reversed: order.flag("isReversed", false)?,
        page: number("skip").zip(number("size")).map(|(skip, size)| Page { skip, size }),
    })
}

/// Case is ignored, as in RabbitMQ.
fn name_filter(text: &str, is_pattern: bool) -> Result<Pattern> {
    let mut source = String::from("(?i)");
    match is_pattern {
        true => source.push_str(text),
        false => pattern::push_literal(&mut source, text),
    }
    Pattern::new(&source).map_err(|why| refusal!(InvalidNameFilter { detail: why.to_string() }))
}
