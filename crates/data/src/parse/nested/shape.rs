//! A column of nested values whose atoms are still text.

use arrow::array::{ArrayRef, NullBufferBuilder};
use arrow::buffer::OffsetBuffer;

use crate::{Losses, Result, Type, Zone, layout, parse};

pub(super) enum Shape<'a> {
    Atoms(Type, Vec<Option<&'a [u8]>>),
    Tuple { fields: Vec<Shape<'a>>, nulls: NullBufferBuilder },
    List { ty: Type, items: Box<Shape<'a>>, offsets: Vec<i64>, nulls: NullBufferBuilder },
}

impl Shape<'_> {
    pub fn of(ty: &Type) -> Self {
        let nulls = NullBufferBuilder::new(0);
        match (ty, ty.item()) {
            (Type::Tuple(fields), _) => {
                Self::Tuple { fields: fields.iter().map(|field| Self::of(&field.ty)).collect(), nulls }
            }
            (_, Some(item)) => Self::List { ty: ty.clone(), items: Box::new(Self::of(&item)), offsets: vec![0], nulls },
            (_, None) => Self::Atoms(ty.clone(), Vec::new()),
        }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        match self {
            Self::Atoms(_, texts) => texts.len(),
            Self::Tuple { nulls, .. } | Self::List { nulls, .. } => nulls.len(),
        }
    }

    /// Closes a tuple or a list whose contents have been appended.
    #[inline(always)]
    pub fn end_value(&mut self) {
        match self {
            Self::Atoms(..) => {}
            Self::Tuple { nulls, .. } => nulls.append_non_null(),
            Self::List { items, offsets, nulls, .. } => {
                offsets.push(items.len() as i64);
                nulls.append_non_null();
            }
        }
    }

    pub fn push_null(&mut self) {
        match self {
            Self::Atoms(_, texts) => texts.push(None),
            Self::Tuple { fields, nulls } => {
                fields.iter_mut().for_each(Self::push_null);
                nulls.append_null();
            }
            Self::List { items, offsets, nulls, .. } => {
                offsets.push(items.len() as i64);
                nulls.append_null();
            }
        }
    }

    pub fn truncate(&mut self, values: usize) {
        match self {
            Self::Atoms(_, texts) => texts.truncate(values),
            Self::Tuple { fields, nulls } => {
                fields.iter_mut().for_each(|field| field.truncate(values));
                nulls.truncate(values);
            }
            Self::List { items, offsets, nulls, .. } => {
                offsets.truncate(values + 1);
                items.truncate(offsets[values] as usize);
                nulls.truncate(values);
            }
        }
    }

    pub fn convert(self, zone: Zone, losses: &mut Losses) -> Result<ArrayRef> {
        let (values, mut lost) = (self.len(), Losses::default());
        match self {
            Self::Atoms(Type::Null, _) => Ok(layout::nulls(&Type::Null, values)),
            Self::Atoms(ty, texts) => {
                let column = parse::column(texts.into_iter(), &ty, zone, &mut lost)?;
                losses.add(&lost, |row| row);
                Ok(column)
            }
            Self::Tuple { fields, mut nulls } => {
                let fields = fields.into_iter().map(|field| field.convert(zone, losses)).collect::<Result<_>>()?;
                layout::tuples(fields, nulls.finish(), values)
            }
            Self::List { items, offsets, mut nulls, .. } => {
                let (items, offsets) = (items.convert(zone, &mut lost)?, OffsetBuffer::new(offsets.into()));
                losses.add(&lost, |item| layout::row_of_item(&offsets, item));
                layout::lists(offsets, items, nulls.finish())
            }
        }
    }
}
