//! LOAD: its schema comes from AS, from the files, from both or from neither.

use pigiron_data::Type;
use pigiron_plan::{Op, Source};
use pigiron_syntax::{Result, ast};

use crate::context::Context;
use crate::row::{Row, Rows};
use crate::types::{declared_fields, redeclare};
use crate::{Catalog, StoredSchema};

pub(super) fn load(context: &Context<'_>, load: &ast::Load, catalog: &mut dyn Catalog) -> Result<Rows> {
    let settings = &context.binder.settings;
    let named_at = load.using.as_ref().map_or(load.path.span, |using| using.span);
    let usual = settings.storage.loader.as_deref();
    let mut loader = context.binder.format(load.using.as_ref(), usual, named_at, catalog)?;
    let added = settings.loader_arguments.iter().filter(|(class, _)| *class == loader.name);
    loader.args.extend(added.map(|(_, argument)| argument.clone()));
    let (location, base, untyped) = (load.path.value.clone(), settings.base.clone(), catalog.untyped(&loader));
    let schema = load.schema.as_ref().and_then(|declared| declared_fields(&declared.value, &untyped).ok());
    let mut source = Source {
        location,
        base,
        loader,
        schema,
        stored: None,
        map_keys: Default::default(),
        zone: settings.zone,
        span: load.path.span,
    };
    let stored = catalog.loader(&source, named_at)?;
    source.stored = stored.as_ref().map(|stored| stored.fields.clone());

    let fields =
        match (&load.schema, stored) {
            (None, stored) => stored.map(|stored| stored.fields),
            (Some(declared), None) => Some(declared_fields(&declared.value, &untyped)?),
            (Some(declared), Some(StoredSchema { fields, path })) => {
                Some(redeclare(&declared.value, &fields, declared.span).map_err(|error| match path {
                    Some(path) => {
                        error.note(format!("the schema stored with the data is in the hidden file {path}")).hint(
                            "leave out AS to use that schema, or give PigStorage the option '-noschema' to ignore it",
                        )
                    }
                    None => error.note(format!("`{}` has a schema of its own", source.loader.name)),
                })?)
            }
        };
    let fields = fields.filter(|fields| !fields.is_empty());
    source.schema.clone_from(&fields);
    let tuple = fields.map_or(Type::open_tuple(untyped), Type::tuple);
    let (row, picks) = Row::unpack(context.origin.alias.as_deref().unwrap_or_default(), &tuple);
    Ok(Rows::leaf(Op::Load { source: source.into(), picks }, row, context.origin))
}
