//! Where a vector comes from, as far as a query's text tells, so that vectors of different fits are not compared.

use std::sync::Arc;

use hassedb_storage::{Collection, Scope};

use super::binder::Binder;
use super::tree::{Call, Expr, ExprKind, Once, Shape};
use crate::syntax::{self, ast};
use crate::{Error, Result, Value};

/// What a value was made with.
#[derive(Clone)]
pub(crate) enum Origin {
    /// Whatever this feature of a collection is made with.
    Feature(Arc<Collection>, usize),
    Model(Arc<str>),
    /// A fitted argument that was given or stored. Null fits each graph alone.
    Given(Value),
    /// An argument that this statement fits.
    Fitted(Arc<Once>),
}

impl Origin {
    pub fn of_call(call: &Call) -> Option<Self> {
        let signature = &call.procedure.signature;
        match (signature.model, &call.arguments[signature.model.or(signature.fitted)?].kind) {
            (Some(_), ExprKind::Constant(Value::Text(name))) => Some(Self::Model(name.clone())),
            (None, ExprKind::Constant(value)) => Some(Self::Given(value.clone())),
            (None, ExprKind::Once(once)) => Some(Self::Fitted(once.clone())),
            _ => None,
        }
    }

    pub fn of_property(of: &Shape, name: &str) -> Option<Self> {
        let Shape::Graph(Some(collection)) = of else { return None };
        let name = collection.property(Scope::Graph, name)?;
        let position = collection.features().iter().position(|feature| feature.name == name)?;
        Some(Self::Feature(collection.clone(), position))
    }

    pub fn of_subquery(subquery: &ExprKind) -> Option<Self> {
        let ExprKind::Subquery(ast::Reading::Single, select) = subquery else { return None };
        if let Shape::Made(origin) = &select.output.columns.first()?.value.shape {
            Some(origin.clone())
        } else {
            None
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Feature(collection, position) => {
                format!("the feature `{}` of `{}`", collection.features()[*position].name, collection.name())
            }
            Self::Model(name) => format!("a vector of the model `{name}`"),
            Self::Given(Value::Null) => "a vector fitted to its own graph".into(),
            Self::Given(_) => "a vector with a given fit".into(),
            Self::Fitted(_) => "a vector fitted by this statement".into(),
        }
    }
}

impl From<Option<Origin>> for Shape {
    fn from(origin: Option<Origin>) -> Self {
        origin.map_or(Self::Unknown, Self::Made)
    }
}

impl Binder<'_> {
    /// Fails if two vectors are known to be of different fits or models.
    pub fn check_comparable(&mut self, first: &Expr, second: &Expr) -> Result<()> {
        let (Shape::Made(first), Shape::Made(second)) = (&first.shape, &second.shape) else { return Ok(()) };
        let (Some(one), Some(other)) = (self.fit_of(first)?, self.fit_of(second)?) else { return Ok(()) };
        if one == other && !one.is_null() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{} and {} were made with different ranges or models, so they cannot be compared; use one model, or CREATE FEATURE ... LIKE",
            first.describe(),
            second.describe()
        )))
    }

    /// The name of the model, or the fitted argument, if there is either.
    fn fit_of(&mut self, origin: &Origin) -> Result<Option<Value>> {
        let fit = match origin {
            Origin::Model(name) => return Ok(Some(name.clone().into())),
            Origin::Given(value) => value.clone(),
            Origin::Fitted(once) => {
                self.prepare();
                once.get()?
            }
            Origin::Feature(collection, position) => {
                let Shape::Made(origin) = shape_of_feature(collection, *position, self.fresh())? else {
                    return Ok(None);
                };
                return self.fit_of(&origin);
            }
        };
        // A fit may be written as a list, and is stored as a vector.
        Ok(Some(fit.items().map_or(fit, Value::List)))
    }
}

/// What is known of the value of a feature's expression.
fn shape_of_feature(collection: &Arc<Collection>, position: usize, mut binder: Binder<'_>) -> Result<Shape> {
    let feature = &collection.features()[position];
    let Some(expression) = syntax::whole_expression(&feature.expression) else { return Ok(Shape::Unknown) };
    binder.fits.given = Some(feature.fitted()?.iter().map(Value::from).collect());
    binder.scoped(|binder| {
        let variable = ast::Name { text: feature.variable.clone(), span: expression.span };
        binder.declare(&variable, Shape::Graph(Some(collection.clone())), true)?;
        // Its errors belong to another text, and are for whoever computes the feature to report.
        Ok(binder.expr(&expression).map_or(Shape::Unknown, |bound| bound.shape))
    })
}
