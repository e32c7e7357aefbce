//! What to do about each of EC2's refusals to launch.

use jiff::SignedDuration;
use tenon_model::{LaunchRequest, UNAVAILABLE_FOR, UnavailableOffering, keys};

#[derive(Debug, PartialEq)]
pub(crate) enum Reaction {
    /// Plan again without these, and give the user the advice.
    Avoid(UnavailableOffering, &'static str),
    SkipSubnet,
    RecreateTemplate,
    /// IAM takes some seconds to show a new profile to EC2.
    AwaitProfile,
    /// The token was used before with another request, so an earlier run's call got through.
    FindEarlier,
    /// The same token again.
    Repeat,
    /// EC2 will not launch this, however often it is asked.
    Rejected,
}

/// `None` for a code that is not known here.
pub(crate) fn react(code: &str, message: &str, instance_type: &str, request: &LaunchRequest) -> Option<Reaction> {
    // A shortage on a placement group's hardware, or on dedicated hardware, says nothing of other classes.
    let is_of_class = request.labels.get(keys::PLACEMENT_GROUP).is_some()
        || request.labels.get(keys::TENANCY) == Some(keys::DEDICATED);
    let offering = UnavailableOffering { is_of_class, ..UnavailableOffering::of(instance_type, request) };
    let everywhere = UnavailableOffering { zone: None, ..offering.clone() };
    let hour = SignedDuration::from_hours(1);
    let raise = "The account's quota is reached; raise it in Service Quotas.";
    Some(match code {
        _ if message.contains("limit of instances in this spread placement group") => Reaction::Avoid(
            UnavailableOffering { instance_type: None, capacity_type: None, ..offering },
            "A spread placement group holds seven instances in each zone.",
        ),
        "InsufficientInstanceCapacity"
        | "InsufficientCapacity"
        | "InsufficientHostCapacity"
        | "InsufficientVolumeCapacity"
        | "UnfulfillableCapacity"
        | "InsufficientCapacityOnOutpost"
        | "SpotMaxPriceTooLow" => Reaction::Avoid(offering, ""),
        "Unsupported" | "InvalidFleetConfiguration" => {
            Reaction::Avoid(UnavailableOffering { lasts: hour, ..offering }, "")
        }
        "ReservationCapacityExceeded" => {
            Reaction::Avoid(UnavailableOffering { lasts: SignedDuration::from_mins(1), ..offering }, "")
        }
        "VcpuLimitExceeded" | "InstanceLimitExceeded" | "MaxSpotInstanceCountExceeded" => {
            Reaction::Avoid(everywhere, raise)
        }
        "MaxFleetCountExceeded" => Reaction::Avoid(UnavailableOffering { instance_type: None, ..everywhere }, raise),
        "AuthFailure.ServiceLinkedRoleCreationNotPermitted" => Reaction::Avoid(
            UnavailableOffering {
                instance_type: None,
                capacity_type: Some(keys::SPOT.into()),
                lasts: UNAVAILABLE_FOR * 5,
                ..everywhere
            },
            "Spot is suspended; run: aws iam create-service-linked-role --aws-service-name spot.amazonaws.com",
        ),
        "InsufficientFreeAddressesInSubnet" => Reaction::SkipSubnet,
        "InvalidLaunchTemplateName.NotFoundException" | "InvalidLaunchTemplateId.NotFound" => {
            Reaction::RecreateTemplate
        }
        "InvalidParameterValue" if message.to_lowercase().contains("instanceprofile") => Reaction::AwaitProfile,
        "IdempotentParameterMismatch" => Reaction::FindEarlier,
        "RequestLimitExceeded" | "InternalError" | "ServiceUnavailable" | "Unavailable" => Reaction::Repeat,
        "UnauthorizedOperation" | "PendingVerification" | "InvalidUserData.Malformed" => Reaction::Rejected,
        _ if code.starts_with("InvalidAMIID.") => Reaction::Rejected,
        _ => return None,
    })
}
